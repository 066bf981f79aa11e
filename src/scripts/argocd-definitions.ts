import { InputError } from '../model/errors.ts';
import { at, type Fields, isFields } from '../model/untrusted.ts';
import { parseYaml } from '../syntax/yaml.ts';
import type { LuaDefinition } from './definition.ts';

const OLDER_KEY = 'resource.customizations';
const SPLIT_KEY = /^resource\.customizations\.(health|useOpenLibs)\.(.+)$/s;

interface Customization {
  health?: unknown;
  useOpenLibs?: unknown;
}

function olderCustomizations(value: unknown, where: string): [string, Customization][] {
  const entries = (typeof value === 'string' ? parseYaml(value, `${where}: ${OLDER_KEY}`)[0] : value) ?? {};
  if (!isFields(entries)) throw new InputError(`${where}: ${OLDER_KEY} must be a map with keys such as group/Kind`);
  return Object.entries(entries).map(([pattern, entry]) => [
    pattern,
    { health: at(entry, 'health.lua'), useOpenLibs: at(entry, 'health.lua.useOpenLibs') },
  ]);
}

function patternOf(suffix: string, key: string, where: string): string {
  const parts = suffix.split('_');
  if (parts.length > 2) throw new InputError(`${where}: ${key} must end in group_Kind, with one underscore`);
  return suffix === 'all' ? '*/*' : parts.join('/');
}

/** As Go's `strconv.ParseBool` reads it. */
function flagOf(value: unknown, what: string): boolean {
  const text = String(value ?? false).trim();
  if (/^(1|t|true)$/i.test(text)) return true;
  if (/^(0|f|false|)$/i.test(text)) return false;
  throw new InputError(`${what} must be true or false`);
}

/** The health scripts in the data of an `argocd-cm`. A split key overwrites the same field of the older form. */
export function argocdDefinitions(data: Fields, where: string): LuaDefinition[] {
  const customizations = new Map(olderCustomizations(at(data, OLDER_KEY), where));
  for (const [key, value] of Object.entries(data)) {
    const [, field, suffix] = SPLIT_KEY.exec(key) ?? [];
    if (field === undefined || suffix === undefined) continue;
    const pattern = patternOf(suffix, key, where);
    customizations.set(pattern, { ...customizations.get(pattern), [field]: value });
  }
  return [...customizations].flatMap(([pattern, { health, useOpenLibs }]) => {
    const source = health ?? '';
    if (typeof source !== 'string') throw new InputError(`${where}: the health script for ${pattern} must be text`);
    if (source.trim() === '') return [];
    const isOpen = flagOf(useOpenLibs, `${where}: useOpenLibs for ${pattern}`);
    return { language: 'lua', name: `lua:${pattern}`, pattern, source, useOpenLibs: isOpen };
  });
}
