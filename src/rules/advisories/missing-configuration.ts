/** A Secret, ConfigMap or key that the next pod will lack. */

import { CONFIG_MAP, SECRET } from '../../graph/kinds/configuration.ts';
import type { Read } from '../../graph/kinds/template-setup.ts';
import { CRON_JOB } from '../../graph/kinds/workloads.ts';
import type { Resource } from '../../model/resource.ts';
import { didYouMean, listing } from '../../model/wording.ts';
import { keysOf } from '../built-in/pod/references.ts';
import type { Advisory } from '../finding.ts';
import { createSourceFix, editFix } from '../fixes.ts';
import { nameHint } from '../look-ups.ts';
import type { Context } from '../rule.ts';
import { groupBySource, type Workload } from './workload.ts';

/** `keys` is undefined where nothing shows them. */
function lookUp(kind: string, name: string, context: Context): { source?: Resource<unknown>; keys?: string[] } {
  if (kind === SECRET.kind) {
    const source = context.get(SECRET, name);
    return { source, keys: source?.body.derived?.keys };
  }
  const source = context.get(CONFIG_MAP, name);
  const keys = keysOf(source);
  // Tools that collect dumps drop the data.
  return { source, keys: keys.length > 0 || context.isListed(CONFIG_MAP) ? keys : undefined };
}

function checkSource(workload: Workload, reads: readonly Read[], context: Context): Advisory | undefined {
  const [{ kind = '', name = '' } = {}] = reads;
  const type = kind === SECRET.kind ? SECRET : CONFIG_MAP;
  const { source, keys } = lookUp(kind, name, context);
  const wanted = [...new Set(reads.flatMap(({ key, isSubPath }) => (isSubPath && source ? [] : (key ?? []))))];
  const lacking = keys ? wanted.filter((key) => !keys.includes(key)) : [];
  if (source ? lacking.length === 0 : !context.isListed(type)) return undefined;
  // What should make it has a verdict of its own.
  if (context.producersOf(type, name).length > 0) return undefined;

  const outcome = workload.kind === CRON_JOB.kind ? 'its next run cannot start' : 'no new pod can start';
  if (source) {
    const named = `${lacking.length === 1 ? 'key' : 'keys'} ${listing(lacking)}`;
    return {
      reason: 'KeyMissing',
      message: `${kind} ${name} has no ${named}, so ${outcome}${didYouMean(lacking[0] ?? '', keys ?? [])}`,
      fix: editFix(`Add the ${named}`, source, context),
    };
  }
  return {
    reason: type === SECRET ? 'SecretMissing' : 'ConfigMapMissing',
    message: `${kind} ${name} does not exist, so ${outcome}${nameHint(type, name, context)}`,
    fix: createSourceFix({ kind, name, namespace: workload.namespace }, wanted, context),
  };
}

export function findMissingConfiguration(workload: Workload, context: Context): Advisory[] {
  const { reads = [], mountsSecretsStore } = workload.body.derived?.nextPod ?? {};
  const required = reads.filter(({ kind, optional }) => !optional && !(mountsSecretsStore && kind === SECRET.kind));
  return groupBySource(required).flatMap((ofOne) => checkSource(workload, ofOne, context) ?? []);
}
