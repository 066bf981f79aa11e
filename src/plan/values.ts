/** The values that a user gave a chart. They are stored as given, so that reusing them renders just the same. */

import { isDeepStrictEqual } from 'node:util';
import { at, type Fields, fieldsAt, isFields } from '../model/untrusted.ts';
import { parseYaml } from '../syntax/yaml.ts';

/** Helm applies its flags in this order, however they were typed: pkg/cli/values/options.go in github.com/helm/helm. */
const FLAG_ORDER = ['set-json', 'set', 'set-string', 'set-file'] as const;

export interface Setting {
  flag: (typeof FLAG_ORDER)[number];
  key: string;
  /** For `set-file`, the content in base64. */
  value: string;
}

/** Values in hand, so that Helm reads no path or URL that a manifest chose. Later ones win. */
export interface Values {
  /** YAML texts. */
  files: string[];
  settings: Setting[];
}

type Path = (string | number)[];

/** Helm refuses a larger index. */
const MAX_INDEX = 65_536;

const unescaped = (text: string): string => text.replace(/\\(.)/gs, '$1');

// Keys and values are read as https://github.com/helm/helm/blob/main/pkg/strvals/parser.go reads those of --set.
function parseKey(key: string): Path {
  return [...key.matchAll(/\[(\d+)\]|(?:\\.|[^.[\\])+/gs)].map(([name, index]) =>
    index === undefined ? unescaped(name) : Math.min(Number(index), MAX_INDEX),
  );
}

function parseValue({ flag, value }: Setting): unknown {
  if (flag === 'set-file') return Buffer.from(value, 'base64').toString();
  if (flag === 'set-json') return JSON.parse(value);
  const scalar = (written: string): unknown => {
    const text = unescaped(written);
    if (flag === 'set-string') return text;
    if (/^(true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
    return /^(0|[1-9]\d*|[-+]\d+)$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : text;
  };
  return /^\{[^{}]*\}$/.test(value)
    ? value
        .slice(1, -1)
        .split(/(?<!\\),/)
        .map(scalar)
    : scalar(value);
}

function withValueAt(tree: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  if (typeof step === 'string') return { ...fieldsAt(tree), [step]: withValueAt(at(tree, step), rest, value) };
  const old: unknown[] = Array.isArray(tree) ? tree : [];
  const list: unknown[] = Array.from({ length: Math.max(old.length, step + 1) }, (_, index) => old[index] ?? null);
  return list.with(step, withValueAt(old[step], rest, value));
}

function merge(base: unknown, over: unknown): unknown {
  if (!isFields(base) || !isFields(over)) return over;
  return { ...base, ...Object.fromEntries(Object.keys(over).map((key) => [key, merge(at(base, key), over[key])])) };
}

function mergeFiles(files: readonly string[]): unknown {
  return files.flatMap((text) => parseYaml(text, 'values')).reduce<unknown>(merge, {});
}

/** As one tree, like that of `helm get values`. */
export function mergeValues({ files, settings }: Values): Fields {
  const set = (tree: unknown, setting: Setting): unknown =>
    withValueAt(tree, parseKey(setting.key), parseValue(setting));
  const ordered = FLAG_ORDER.flatMap((flag) => settings.filter((setting) => setting.flag === flag));
  return fieldsAt(ordered.reduce(set, mergeFiles(files)));
}

/** Whether the tree has a value at the path, or replaces a whole map or list above it. */
function decides(tree: unknown, [step, ...rest]: Path): boolean {
  if (step === undefined || !isFields(tree)) return true;
  return Object.hasOwn(tree, step) && decides(tree[step], rest);
}

/** Whether the newer setting replaces the older one, or a map or list that holds it. */
export function overrides(newer: Setting, older: Setting): boolean {
  const path = parseKey(older.key);
  return parseKey(newer.key).every((step, index) => step === path[index]);
}

/** What new files leave of an old setting. They change only their own keys in a map that --set-json gave. */
function underFiles(setting: Setting, fromFiles: unknown): Setting[] {
  const path = parseKey(setting.key);
  if (!decides(fromFiles, path)) return [setting];
  const [own, over] = [parseValue(setting), at(fromFiles, ...path.map(String))];
  return isFields(own) && isFields(over) ? [{ ...setting, value: JSON.stringify(merge(own, over)) }] : [];
}

/** `given` on top of `base`. Helm lets any setting win over any file, so an old one that a new file overrides goes. */
export function layerValues(base: Values, given: Values): Values {
  const fromFiles = mergeFiles(given.files);
  const stillCounts = (text: string): boolean => !isDeepStrictEqual(merge(mergeFiles([text]), fromFiles), fromFiles);
  const settings = base.settings
    .filter((older) => !given.settings.some((newer) => overrides(newer, older)))
    .flatMap((setting) => underFiles(setting, fromFiles));
  return { files: [...base.files.filter(stillCounts), ...given.files], settings: [...settings, ...given.settings] };
}

/** The names, such as `image.tag`, of the values in `before` that `now` says nothing about. */
export function droppedValues(before: Fields, now: Fields, prefix = ''): string[] {
  return Object.entries(before).flatMap(([key, value]) => {
    const given = Object.hasOwn(now, key) ? now[key] : {};
    if (!isFields(given)) return [];
    if (isFields(value)) return droppedValues(value, given, `${prefix}${key}.`);
    return Object.hasOwn(now, key) ? [] : [prefix + key];
  });
}
