import { at, type Fields, fieldsAt, flagAt, listAt, numberAt, textAt, textsAt } from '../model/untrusted.ts';
import { textMatching } from './pattern.ts';

export const PROBE_NAME = 'kube-verdict-probe';

const DEEPEST = 24;
/** A schema is outside data, and may ask for a list or a text of any length. */
const LONGEST = 256;
const MOST_VALUES = 1000;

const FORMATS: Record<string, string> = {
  'date-time': '2026-01-01T00:00:00Z',
  datetime: '2026-01-01T00:00:00Z',
  date: '2026-01-01',
  duration: '1m',
  byte: 'cHJvYmU=',
  uri: 'https://probe.invalid',
  email: 'probe@probe.invalid',
  hostname: 'probe.invalid',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
  cidr: '192.0.2.0/24',
  mac: '02:00:00:00:00:01',
  uuid: '00000000-0000-4000-8000-000000000000',
  uuid4: '00000000-0000-4000-8000-000000000000',
};

function textFor(schema: Fields): string {
  const pattern = textAt(schema, 'pattern');
  const least = Math.min(numberAt(schema, 'minLength') ?? 0, LONGEST);
  const plain = 'probe'.padEnd(least, 'a').slice(0, numberAt(schema, 'maxLength'));
  const format = textAt(schema, 'format') ?? '';
  if (Object.hasOwn(FORMATS, format)) return FORMATS[format] ?? plain;
  return (pattern && textMatching(pattern, least)) ?? plain;
}

function numberFor(schema: Fields): number {
  const step = numberAt(schema, 'multipleOf') ?? 1;
  const least = (numberAt(schema, 'minimum') ?? -Infinity) + (flagAt(schema, 'exclusiveMinimum') ? 1 : 0);
  const most = (numberAt(schema, 'maximum') ?? Infinity) - (flagAt(schema, 'exclusiveMaximum') ? 1 : 0);
  const near = Math.ceil(Math.max(least, 1) / step) * step;
  if (near <= most) return near;
  return least <= most ? most : (least + most) / 2;
}

/** The least value that an OpenAPI schema accepts, as far as that can be told without running its CEL rules. */
export function sampleOf(root: Fields): unknown {
  let values = 0;
  function objectFor(schema: Fields, depth: number): Fields {
    const branches = [schema, ...listAt(schema, 'allOf'), listAt(schema, 'oneOf')[0], listAt(schema, 'anyOf')[0]];
    const properties = fieldsAt(schema, 'properties');
    const names = new Set(branches.flatMap((branch) => textsAt(branch, 'required')));
    const least = Math.min(numberAt(schema, 'minProperties') ?? 0, LONGEST);
    for (const name of [...Object.keys(properties), ...Array.from({ length: least }, (_, index) => `probe${index}`)]) {
      if (names.size < least) names.add(name);
    }
    const schemaOf = (name: string): Fields =>
      Object.hasOwn(properties, name) ? fieldsAt(properties, name) : fieldsAt(schema, 'additionalProperties');
    const filled = Object.fromEntries([...names].map((name) => [name, valueFor(schemaOf(name), depth + 1)]));
    const isEmbedded = flagAt(schema, 'x-kubernetes-embedded-resource');
    return isEmbedded ? { ...filled, apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: PROBE_NAME } } : filled;
  }
  function valueFor(schema: Fields, depth: number): unknown {
    const given = at(schema, 'default') ?? listAt(schema, 'enum')[0];
    if (given !== undefined || depth > DEEPEST || ++values > MOST_VALUES) return given;
    if (flagAt(schema, 'x-kubernetes-int-or-string')) return 1;
    switch (schema.type) {
      case 'string':
        return textFor(schema);
      case 'integer':
      case 'number':
        return numberFor(schema);
      case 'boolean':
        return false;
      case 'array': {
        const length = Math.min(numberAt(schema, 'minItems') ?? 0, LONGEST);
        return Array.from({ length }, () => valueFor(fieldsAt(schema, 'items'), depth + 1));
      }
      default:
        return objectFor(schema, depth);
    }
  }
  return valueFor(root, 0);
}
