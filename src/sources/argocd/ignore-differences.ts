import { InputError } from '../../model/errors.ts';
import { groupOf } from '../../model/ref.ts';
import type { IgnoredFields, Manifest } from '../../plan/plan.ts';
import { globMatcher } from '../../syntax/glob.ts';
import type { IgnoreRule } from './application.ts';
import { compileJqPath } from './jq-path.ts';

/** Without `RespectIgnoreDifferences=true` the fields are left out of a diff, but still written. */
export function ignoredFieldsBy(rules: IgnoreRule[], isRespected: boolean): (manifest: Manifest) => IgnoredFields[] {
  const compiled = rules.map((rule) => ({
    ...rule,
    isGroup: globMatcher(rule.group),
    isKind: globMatcher(rule.kind),
    pointers: rule.jsonPointers.map(parsePointer),
    expressions: rule.jqPathExpressions.map(compileJqPath),
  }));
  return (manifest) => {
    const { apiVersion, kind, metadata } = manifest;
    return compiled
      .filter(({ isGroup, isKind }) => isGroup(groupOf(apiVersion)) && isKind(kind))
      .filter(
        ({ name, namespace }) => (!name || name === metadata.name) && (!namespace || namespace === metadata.namespace),
      )
      .map(({ pointers, expressions, managedFieldsManagers }) => ({
        paths: [...pointers, ...expressions.flatMap((pathsIn) => pathsIn(manifest))],
        managers: managedFieldsManagers,
        diffOnly: !isRespected,
      }));
  };
}

function parsePointer(pointer: string): string[] {
  if (!pointer.startsWith('/')) throw new InputError(`jsonPointers: "${pointer}" must start with a slash`);
  return pointer
    .slice(1)
    .split('/')
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}
