const DECIMAL = ['m', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

/** Reads an amount as Kubernetes writes it: `10Gi`, `500m`, `1e9`. */
export function parseQuantity(text: string | undefined): number | undefined {
  const [, amount, suffix = ''] = /^([\d.]+(?:e[-+]?\d+)?)(m|k|[KMGTPE]i|[MGTPE])?$/.exec(text ?? '') ?? [];
  const unit = suffix.endsWith('i') ? 1024 ** BINARY.indexOf(suffix) : 1000 ** (DECIMAL.indexOf(suffix) - 1);
  // Kubernetes counts in thousandths, and 700 * 0.001 is a little more than 0.7.
  const quantity = Math.round(Number(amount) * unit * 1000) / 1000;
  return Number.isNaN(quantity) ? undefined : quantity;
}

/** An amount of a resource, as Kubernetes would accept it. Bytes are rounded to a tenth of their unit. */
export function formatQuantity(resource: string, amount: number, round = Math.round): string {
  if (!/(memory|storage|hugepages-\w+)$/.test(resource))
    return Number.isInteger(amount) ? String(amount) : `${Math.round(amount * 1000)}m`;
  const power = BINARY.findLastIndex((_, index) => index === 0 || amount >= 1024 ** index);
  return `${round((amount * 10) / 1024 ** power) / 10}${BINARY[power]}`;
}

/** An amount in a sentence: `4 CPUs`, `100m CPU`, `2Gi of memory`. */
export function describeQuantity(resource: string, amount: number, round = Math.round): string {
  const quantity = formatQuantity(resource, amount, round);
  if (resource !== 'cpu') return `${quantity} of ${resource}`;
  return `${quantity} ${Number.isInteger(amount) && amount !== 1 ? 'CPUs' : 'CPU'}`;
}
