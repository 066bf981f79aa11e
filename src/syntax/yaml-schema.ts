import yaml from 'js-yaml';

const BOOLEAN = /^(?:(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)|n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const DECIMAL = /^(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const WITH_BASE = /^0(?:[xX][\da-fA-F]+|[oO][0-7]+|[bB][01]+)$/;

/** Go's reading: `0644` is octal, `1_000` is a thousand, and `1:30` is text. */
function numberOf(text: string): number | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  const digits = text.replaceAll('_', '').replace(/^[-+]/, '');
  if (!DECIMAL.test(digits) && !WITH_BASE.test(digits)) return undefined;
  const size = /^0[0-7]+$/.test(digits) ? Number.parseInt(digits, 8) : Number(digits);
  if (!Number.isFinite(size)) return undefined;
  return text.startsWith('-') ? 0 - size : size;
}

function scalar(name: string, resolve: (text: string) => boolean, construct: (text: string) => unknown): yaml.Type {
  return new yaml.Type(`tag:yaml.org,2002:${name}`, {
    kind: 'scalar',
    resolve: (text: string | null): boolean => resolve(text ?? ''),
    construct: (text: string | null): unknown => construct(text ?? ''),
  });
}

const isNumber = (text: string): boolean => numberOf(text) !== undefined;

function decodeBase64(text: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)));
}

/** YAML 1.1 as kubectl reads it. Dates stay text, and a tag that it does not know is passed over. */
export const READING_SCHEMA: yaml.Schema = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (text) => /^(?:~|null|Null|NULL|)$/.test(text),
      () => null,
    ),
    scalar(
      'bool',
      (text) => BOOLEAN.test(text),
      (text) => BOOLEAN.exec(text)?.[1] !== undefined,
    ),
    scalar('int', isNumber, numberOf),
    scalar('merge', (text) => text === '<<', String),
  ],
  explicit: [
    scalar('float', isNumber, numberOf),
    scalar('binary', () => true, decodeBase64),
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new yaml.Type('', { kind, multi: true })),
  ],
});

/** Quotes whatever kubectl, or a stock YAML 1.1 or 1.2 reader, would take for something other than text. */
export const WRITING_SCHEMA: yaml.Schema = yaml.DEFAULT_SCHEMA.extend({
  implicit: [scalar('go-number', (text) => isNumber(text) || /^[-+]?0[bB][-+]/.test(text), String)],
});
