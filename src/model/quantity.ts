const DECIMAL = ['m', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

/** Reads an amount as Kubernetes writes it: `10Gi`, `500m`, `1e9`. */
export function parseQuantity(text: string | undefined): number | undefined {
  const [, amount, suffix = ''] = /^([\d.]+(?:e[-+]?\d+)?)(m|k|[KMGTPE]i|[MGTPE])?$/.exec(text ?? '') ?? [];
  const unit = suffix.endsWith('i') ? 1024 ** BINARY.indexOf(suffix) : 1000 ** (DECIMAL.indexOf(suffix) - 1);
  const quantity = Number(amount) * unit;
  return Number.isNaN(quantity) ? undefined : quantity;
}
