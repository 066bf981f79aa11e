/** Hints at what was meant. None changes a verdict: what looks like a typo may be a kind or a name that is yet to come. */

import { BUILT_IN_KINDS, builtInKind } from '../graph/built-in-kinds.ts';
import type { Graph } from '../graph/graph.ts';
import type { Judgement } from '../judge/judgement.ts';
import { groupKindOf, labelOf, type Ref } from '../model/ref.ts';
import { knownResourceArgs, type ResourceType, resolveResourceArg } from '../model/resource-type.ts';
import { brief, didYouMean, nearMatch } from '../model/wording.ts';
import { isCustomGroup } from '../objects/api-groups.ts';
import type { Override } from '../rules/settings.ts';
import type { Selection } from './targets.ts';

type Typed = Pick<Ref, 'apiVersion' | 'kind'>;

function kindMeantBy(written: Typed): Typed | undefined {
  const type = groupKindOf(written);
  if (builtInKind(type)) return undefined;
  const siblings = BUILT_IN_KINDS.filter(({ group }) => group === type.group);
  const near = nearMatch(
    type.kind,
    siblings.map(({ kind }) => kind),
  );
  if (near !== undefined) return siblings.find(({ kind }) => kind === near);
  return isCustomGroup(type.group) ? undefined : BUILT_IN_KINDS.find(({ kind }) => kind === type.kind);
}

/** For kinds that Kubernetes does not have, in groups that are its own. */
export function misspelledKinds(written: Iterable<Typed>): string[] {
  const warnings = new Set<string>();
  for (const type of written) {
    const meant = kindMeantBy(type);
    if (!meant) continue;
    const fixed = meant.kind === type.kind ? `apiVersion ${meant.apiVersion}` : meant.kind;
    warnings.add(`Kubernetes has no kind "${type.kind}" in ${brief(type.apiVersion, 80)}; did you mean ${fixed}?`);
  }
  return [...warnings];
}

/** For absent objects whose names were typed by hand. */
export function misspelledNames(graph: Graph, { targets }: Selection, judgements: readonly Judgement[]): string[] {
  const typed = new Set(targets.flatMap((target) => ('spelling' in target ? (target.name ?? []) : [])));
  return judgements.flatMap(({ ref, status }) => {
    if (status !== 'Missing' || !typed.has(ref.name) || graph.find(groupKindOf(ref), ref.namespace, ref.name))
      return [];
    const names = graph.inScope({ ...groupKindOf(ref), namespace: ref.namespace }).map(({ name }) => name);
    const hint = didYouMean(ref.name, names);
    return hint === '' ? [] : `There is no ${labelOf(ref)}${hint}`;
  });
}

/** Short names are left out, as any short word is near one of them. */
export function misspelledMatches(overrides: readonly Override[], types: readonly ResourceType[]): string[] {
  return [...new Set(overrides.flatMap(({ match }) => match.kind ?? []))].flatMap((kind) => {
    if (kind.length < 5 || resolveResourceArg(kind, types).length > 0) return [];
    const hint = didYouMean(kind, knownResourceArgs(types));
    return hint === '' ? [] : `A flag or override matches the kind "${kind}", which is not here${hint}`;
  });
}
