// biome-ignore lint/suspicious/noControlCharactersInRegex: logs are often coloured
const COLOUR = /\x1b\[[\d;]*m/g;
const BREAKS = /[\t\n\r]+/g;
/** Controls, direction marks and other invisible characters, and what XML forbids. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029\ufffe\uffff]/gu;
/** GitHub Actions, Azure Pipelines and TeamCity obey `##[…]`, `##vso[…]` and `##teamcity[…]` anywhere in a line. */
const HASH_COMMAND = /(?<=#)#(?=\w*\[)/g;
/** GitHub Actions obeys `::error::…` at the start of a line. */
const COLON_COMMAND = /^(\s*):(?=:)/;
const NEEDS_CARE = /[^ -~]|##|::/;

function escaped(text: string): string {
  return text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Foreign text as one line that no terminal or CI runner acts on. What could act is escaped, as `\u001b`. */
export function terminalText(text: string): string {
  if (!NEEDS_CARE.test(text)) return text;
  return text
    .replace(COLOUR, '')
    .replace(BREAKS, ' ')
    .replace(INVISIBLE, escaped)
    .replace(HASH_COMMAND, escaped)
    .replace(COLON_COMMAND, `$1${escaped(':')}`);
}

/** JSON that is safe to print, and parses to the same value. */
export function printableJson(json: string): string {
  const visible = json.replace(/[\x7f-\uffff]+/g, (run) => run.replace(INVISIBLE, escaped));
  return visible.includes('##') ? visible.replace(HASH_COMMAND, escaped) : visible;
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** For XML content or an attribute in double quotes. The text must already be safe for a terminal. */
export function xmlEscaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => ENTITIES[character] ?? character);
}

const MARKUP = /[\\`*_[\]|~$#&<>]/g;
/** GitHub turns these into links, mentions and emoji. */
const AUTOMATIC = /:\/\/|www\.|@|:[\w+-]+:|#\d/i;

/** Foreign text as one line of Markdown that shows just that text. */
export function markdownText(text: string): string {
  return terminalText(text)
    .trim()
    .replace(/\S+/g, markdownWord)
    .replace(/^(\d*)([-+=.)])/, '$1\\$2');
}

function markdownWord(word: string): string {
  const isAutomatic = AUTOMATIC.test(word);
  if (isAutomatic && !/[`<>[\]|]/.test(word)) return `\`${word}\``;
  const plain = word.replace(MARKUP, (character) => ENTITIES[character] ?? `\\${character}`);
  // A backslash does not stop a mention; a word joiner after the sign does.
  return isAutomatic ? plain.replace(/[:.]/g, '\\$&').replace(/[@#]/g, '$&&#8288;') : plain;
}

/** A fenced block that the text cannot close. */
export function markdownBlock(text: string): string {
  const line = terminalText(text);
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${line}\n${fence}`;
}
