import { InputError } from '../model/errors.ts';
import { groupOf } from '../model/ref.ts';
import { isFields } from '../model/untrusted.ts';
import { didYouMean } from '../model/wording.ts';
import { type CelDefinition, CORE_KINDS } from './definition.ts';

const FIELDS = ['apiVersion', 'kind', 'current', 'inProgress', 'failed', 'message'];

function definitionOf(entry: unknown, where: string): CelDefinition {
  if (!isFields(entry)) throw new InputError(`${where} must be a map with apiVersion, kind and current`);
  // A misspelt `failed` would otherwise go unnoticed until something failed.
  const stray = Object.keys(entry).find((field) => !FIELDS.includes(field));
  if (stray !== undefined) throw new InputError(`${where} has an unknown field ${stray}${didYouMean(stray, FIELDS)}`);
  const [apiVersion, kind, current, inProgress, failed, message] = FIELDS.map((field) => {
    const value = entry[field] ?? '';
    if (typeof value !== 'string' && typeof value !== 'boolean') throw new InputError(`${where}.${field} must be text`);
    return String(value).trim() || undefined;
  });
  if (apiVersion === undefined) throw new InputError(`${where} needs an apiVersion, such as example.io/v1`);
  if (current === undefined) throw new InputError(`${where} needs a "current" expression`);
  if (!/^([^/]+\/[^/]+|v\d\w*)$/.test(apiVersion)) {
    throw new InputError(`${where}.apiVersion needs a version, as in ${apiVersion.split('/')[0]}/v1`);
  }
  if (kind !== undefined && !/^[A-Z][A-Za-z\d-]*$/.test(kind)) {
    throw new InputError(`${where}.kind must be written as in a manifest, such as Certificate`);
  }
  const group = groupOf(apiVersion);
  const pattern = group === '' ? (kind ?? CORE_KINDS) : `${group}/${kind ?? '*'}`;
  return { language: 'cel', name: `cel:${pattern}`, pattern, current, inProgress, failed, message };
}

/** Reads a list in the form of Flux's `healthCheckExprs`. `where` names the list. */
export function fluxDefinitions(entries: unknown, where: string): CelDefinition[] {
  if (!Array.isArray(entries)) throw new InputError(`${where} must be a list`);
  const patterns = new Set<string>();
  return entries.map((entry, index) => {
    const definition = definitionOf(entry, `${where}[${index}]`);
    if (patterns.has(definition.pattern)) throw new InputError(`${where} has two entries for ${definition.pattern}`);
    patterns.add(definition.pattern);
    return definition;
  });
}
