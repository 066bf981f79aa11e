import { isCredential, logRedactor, MASK, redactText } from '../model/redact.ts';
import { type Fields, fieldsAt, isFields, textAt } from '../model/untrusted.ts';

/** Masking `true` or `5432` wherever it stands would garble the text, and give the value away by the gaps. */
const SHORTEST = 6;
const LONGEST_CREDENTIAL = 8192;
const LONGEST_FILE = 65_536;
/** This much of a value's start or end is hidden even where something else cut the rest off. */
const FRAGMENT = 16;
/** Where `brief` has taken the middle out of a text, and how far from there a value may have begun or ended. */
const CUT = ' … ';
const NEAR_CUT = 200;
const URL_PASSWORD = /:\/\/[^\s:/]{0,100}:(\S{1,200})@/g;

/** The characters that each common URL encoder leaves alone, beside letters, digits and `-_.~`. */
const UNESCAPED = ['', '/', "!'()*", '$&+,;=', '$&+:=@', "!#$&'()*+,/:;=?@"];
const HTML_ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&#34;', "'": '&#39;' };

function percentEncodings(text: string): string[] {
  if (!/[^\w.~-]/.test(text)) return [];
  const encode = (character: string): string => Buffer.from(character).toString('hex').replace(/../g, '%$&');
  // Every form of a whole file would take seconds, so it gets those of JavaScript, Go and Python.
  if (text.length > LONGEST_CREDENTIAL) {
    const component = encodeURIComponent(text);
    const strict = component.replace(/[!'()*]/g, (it) => encode(it).toUpperCase());
    return [component, strict, strict.replaceAll('%20', '+'), strict.replaceAll('%2F', '/')];
  }
  return UNESCAPED.flatMap((unescaped) => {
    const lower = text.replace(/[^\w.~-]/gu, (it) => (unescaped.includes(it) ? it : encode(it)));
    const upper = lower.replace(/%../g, (code) => code.toUpperCase());
    return [lower, upper, upper.replaceAll('%20', '+')];
  });
}

/** Inside a longer text, such as `user:password`, a value has one of three forms in base64, less its two ends. */
function base64Encodings(bytes: Buffer): string[] {
  const inner = [0, 1, 2].map((shift) => {
    const padded = Buffer.concat([Buffer.alloc(shift), bytes]);
    return padded.toString('base64').slice(Math.ceil((shift * 4) / 3), Math.floor((padded.length * 4) / 3));
  });
  return [bytes.toString('base64'), bytes.toString('base64url'), ...inner];
}

function formsOf(bytes: Buffer): string[] {
  const text = bytes.toString().trim();
  const json = JSON.stringify(text).slice(1, -1);
  return [
    ...base64Encodings(bytes),
    ...text.split('\n').map((line) => line.trim()),
    ...percentEncodings(text),
    bytes.toString('hex'),
    json,
    JSON.stringify(json).slice(1, -1),
    // Go's JSON encoder.
    json.replace(/[<>&]/g, (it) => `\\u00${it.charCodeAt(0).toString(16)}`),
    // Python's.
    json.replace(/[\u0080-\uffff]/g, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`),
    text.replace(/[&<>"']/g, (it) => HTML_ENTITIES[it] ?? it),
    text.replaceAll("'", "''"),
    // The password of a connection URL is also printed alone.
    text.matchAll(URL_PASSWORD).next().value?.[1] ?? '',
  ];
}

function entriesOf(object: Fields): [key: string, bytes: Buffer][] {
  if (object.kind !== 'Secret') return [];
  const read = (field: string, encoding: BufferEncoding): [string, Buffer][] =>
    Object.entries(fieldsAt(object, field)).map(([key, value]) => [key, Buffer.from(String(value), encoding)]);
  return [...read('stringData', 'utf8'), ...read('data', 'base64')];
}

/** The forms in which a Secret's values may turn up in a message or a log, however short. */
export function secretValuesOf(object: Fields): string[] {
  const forms = entriesOf(object).flatMap(([, bytes]) => formsOf(bytes));
  const written = object.kind === 'Secret' ? Object.values(fieldsAt(object, 'data')).map(String) : [];
  return [...new Set([...written, ...forms])].filter((form) => form !== '');
}

const PLAIN_WORD = /^[A-Za-z]{1,10}$/;
const SETTING = /(?<![\w.-])([\w.-]{1,64})["']? ?[:=] ?(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'{[]\S{0,199}))/g;

/** A Secret often holds a whole configuration file, and a program prints one value of it. */
function credentialsIn(bytes: Buffer): Buffer[] {
  if (bytes.length > LONGEST_FILE) return [];
  const text = bytes.toString();
  const settings = [...text.matchAll(SETTING)].flatMap(([, name = '', double, single, bare = '']) => {
    const value = double ?? single ?? bare;
    return isCredential(name, value) ? value : [];
  });
  const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = '']) => password);
  return [...settings, ...passwords].filter((value) => !PLAIN_WORD.test(value)).map((value) => Buffer.from(value));
}

/** What a diagnosis needs, and Secrets often hold beside the credential. */
const PLAIN_KEY = /(?:host(?:name)?|port|user(?:name)?|database|db(?:[-_]?name)?|namespace|\.crt)$/i;

/** The fields of a finding, a report or an event that hold sentences. The others hold names and codes. */
const TEXT_FIELDS = new Set([
  'message',
  'evidence',
  'notes',
  'note',
  'warnings',
  'fix',
  'text',
  'command',
  'from',
  'to',
  'refusal',
  'why',
  'lines',
]);

/** Redacts text, and also hides the values of the Secrets that it was shown. */
export class Mask {
  readonly #values = new Set<string>();
  /** The lengths of the values, by how they begin, so that the time of a search does not grow with their number. */
  readonly #lengths = new Map<string, Set<number>>();
  readonly #byStart = new Map<string, string[]>();
  readonly #byEnd = new Map<string, string[]>();
  readonly #fragments = new Set<string>();
  readonly #names = new Set<string>();
  /** Replicas say the same, one after the other. */
  #last: { text: string; masked: string } | undefined;

  /** Hides every value of a Secret that is being deployed. Any other object only adds its name. */
  learn(object: Fields): void {
    for (const field of ['name', 'namespace']) this.#names.add(textAt(object, 'metadata', field) ?? '');
    for (const [, bytes] of entriesOf(object)) for (const value of [bytes, ...credentialsIn(bytes)]) this.#add(value);
  }

  /** For a Secret that merely came by: its hosts, user names and plain words would garble other objects' messages. */
  learnCredentials(secret: Fields): void {
    for (const [key, bytes] of entriesOf(secret)) {
      if (bytes.length > LONGEST_CREDENTIAL || PLAIN_KEY.test(key)) continue;
      for (const value of credentialsIn(bytes)) this.#add(value);
      const text = bytes.toString().trim();
      if (!text.includes('\n') && !PLAIN_WORD.test(text)) this.#add(bytes);
    }
  }

  text(text: string): string {
    if (text !== this.#last?.text)
      this.#last = { text, masked: redactText(this.#withoutCutValues(this.#withoutValues(text))) };
    return this.#last.masked;
  }

  /** Masks the lines of one log, in order. */
  forLog(): (line: string) => string {
    const redactLine = logRedactor();
    return (line: string): string => redactLine(this.#withoutValues(line));
  }

  /** A copy of a finding, a report or an event with all its sentences masked. Links lead to objects, and are left. */
  texts<T>(value: T, field = ''): T {
    if (typeof value === 'string') return (TEXT_FIELDS.has(field) ? this.text(value) : value) as T;
    if (Array.isArray(value)) return (field === 'links' ? value : value.map((item) => this.texts(item, field))) as T;
    if (!isFields(value) || value.constructor !== Object || 'metadata' in value) return value;
    const copy: Fields = {};
    for (const key in value) copy[key] = this.texts(value[key], key);
    return copy as T;
  }

  #add(bytes: Buffer): void {
    if (bytes.length < SHORTEST) return;
    this.#last = undefined;
    for (const form of new Set(formsOf(bytes))) {
      if (form.length < SHORTEST || this.#values.has(form)) continue;
      this.#values.add(form);
      const [start, end] = [form.slice(0, SHORTEST), form.slice(-SHORTEST)];
      if (!this.#byStart.get(start)?.push(form)) this.#byStart.set(start, [form]);
      if (!this.#byEnd.get(end)?.push(form)) this.#byEnd.set(end, [form]);
      this.#lengths.set(start, (this.#lengths.get(start) ?? new Set<number>()).add(form.length));
    }
    const text = bytes.toString().trim();
    // A URL or a sentence shares its start and its end with harmless text.
    if (text.length < 2 * FRAGMENT || !/^[\w+/=-]+$/.test(text)) return;
    this.#fragments.add(text.slice(0, FRAGMENT)).add(text.slice(-FRAGMENT));
  }

  /** A value that is part of an object's name, as a database's user often is, is printed with that name anyway. */
  #isInName(value: string): boolean {
    return /^[a-z\d.-]+$/.test(value) && [...this.#names].some((name) => name.includes(value));
  }

  /** How much to hide at a position, where the longest value wins. */
  #lengthAt(text: string, position: number): number {
    let longest = 0;
    for (const length of this.#lengths.get(text.slice(position, position + SHORTEST)) ?? []) {
      const value = text.slice(position, position + length);
      if (length > longest && this.#values.has(value) && !this.#isInName(value)) longest = value.length;
    }
    return longest;
  }

  /** A rule shortens the messages that it quotes, and knows no Secret, so a cut may have gone through a value. */
  #withoutCutValues(text: string): string {
    if (this.#values.size === 0 || !text.includes(CUT)) return text;
    const parts = text.split(CUT);
    return parts
      .map((part, index) => (index > 0 ? this.#withoutLeadingEnd(part) : part))
      .map((part, index) => (index < parts.length - 1 ? this.#withoutTrailingStart(part) : part))
      .join(CUT);
  }

  #withoutTrailingStart(text: string): string {
    for (let start = Math.max(0, text.length - NEAR_CUT); start <= text.length - SHORTEST; start += 1) {
      const values = this.#byStart.get(text.slice(start, start + SHORTEST));
      if (values?.some((value) => value.startsWith(text.slice(start)))) return text.slice(0, start) + MASK;
    }
    return text;
  }

  #withoutLeadingEnd(text: string): string {
    for (let end = Math.min(text.length, NEAR_CUT); end >= SHORTEST; end -= 1) {
      const values = this.#byEnd.get(text.slice(end - SHORTEST, end));
      if (values?.some((value) => value.endsWith(text.slice(0, end)))) return MASK + text.slice(end);
    }
    return text;
  }

  #withoutValues(text: string): string {
    if (this.#values.size === 0) return text;
    let masked = '';
    let copied = 0;
    for (let position = 0; position < text.length; position += 1) {
      const length = this.#lengthAt(text, position);
      if (length === 0) continue;
      // Values may overlap.
      if (position >= copied) masked += text.slice(copied, position) + MASK;
      copied = Math.max(copied, position + length);
    }
    return (masked + text.slice(copied)).replace(/[\w+/-]{16,}=*/g, (word) => {
      return this.#fragments.has(word.slice(0, FRAGMENT)) || this.#fragments.has(word.slice(-FRAGMENT)) ? MASK : word;
    });
  }
}
