/** What to do when the cluster does not serve, or refuses to list, what a selection needs. */

import { factKey } from '../graph/facts.ts';
import type { Judgement } from '../judge/judgement.ts';
import { hasCode } from '../kube/errors.ts';
import { getObject } from '../kube/objects.ts';
import { ClusterError, InputError } from '../model/errors.ts';
import { groupKindOf, kindKey, labelOf } from '../model/ref.ts';
import { knownResourceArgs } from '../model/resource-type.ts';
import { didYouMean } from '../model/wording.ts';
import { FORBIDDEN, refusalsIn } from './blind-spots.ts';
import type { Observer } from './observer.ts';
import type { Selected } from './select.ts';
import type { Selection, Target } from './targets.ts';

export function unknownKindError({ served, types }: Observer, target: Target): Error {
  const spelling = 'spelling' in target ? target.spelling : target.kind;
  const failed = served.failed.find(({ group }) => spelling.endsWith(`.${group}`));
  if (failed) return new ClusterError(`The API ${failed.apiVersion} does not answer: ${failed.message}`);
  return new InputError(`The cluster has no kind "${spelling}"${didYouMean(spelling, knownResourceArgs(types))}`);
}

/** A role may allow `get` on a named object and no `list`. */
export async function fetchUnlisted(observer: Observer, unseen: readonly Judgement[]): Promise<void> {
  const fetch = async ({ ref, key }: Judgement): Promise<void> => {
    const type = observer.served.byKind(groupKindOf(ref));
    if (!type || (type.namespaced && ref.namespace === undefined)) return;
    const object = await getObject(observer.client, type, ref, { metadataOnly: ref.kind === 'Secret' }).catch(
      (error: unknown) => {
        throw hasCode(error, 403) ? new ClusterError(`Not allowed to read ${labelOf(ref)}: ${error.message}`) : error;
      },
    );
    if (object) return void observer.writer.replace(object);
    const gone = { fact: 'gone', subject: key } as const;
    observer.graph.remove(key);
    if (!observer.graph.fact(factKey(gone))) observer.graph.putFact(gone);
  };
  await Promise.all(unseen.map(fetch));
}

function kindsThatMustBeListable({ refs, required }: Selected): string[] {
  if (required.length > 0) return required.map(kindKey);
  // An empty result proves nothing if pods could not be listed.
  return refs.length === 0 ? ['Pod'] : [];
}

/** Throws if the cluster refused what the targets themselves need. */
export function requireAccess({ graph }: Observer, selection: Selection, selected: Selected): void {
  const { refs } = selected;
  const needed = kindsThatMustBeListable(selected);
  const isAnswered = (key: string): boolean => refs.some((ref) => kindKey(groupKindOf(ref)) === key && 'key' in ref);
  const refused = refusalsIn(graph).find(
    (fact) =>
      needed.includes(kindKey(fact)) &&
      [undefined, selection.namespace].includes(fact.namespace) &&
      !isAnswered(kindKey(fact)),
  );
  if (!refused) return;
  const where = refused.namespace === undefined ? 'across the cluster' : `in namespace ${refused.namespace}`;
  const what = `${kindKey(refused)} ${where}`;
  throw new ClusterError(
    refused.refusal === FORBIDDEN ? `Not allowed to list ${what}` : `Could not list ${what}: ${refused.refusal}`,
  );
}
