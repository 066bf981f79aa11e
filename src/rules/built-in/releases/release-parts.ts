/** What the rules for Helm's releases and ours have in common. */

import { kindOf } from '../../../graph/kind.ts';
import type { Ref } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { listAt, textAt } from '../../../model/untrusted.ts';
import { count } from '../../../model/wording.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { helm } from '../../fixes.ts';
import type { Context } from '../../rule.ts';

export interface ReleaseObject {
  ref: Ref;
  entry: unknown;
  live: Resource | undefined;
}

export function releaseObjects({ body }: Resource, list: 'members' | 'hooks', context: Context): ReleaseObject[] {
  return listAt(body, 'spec', list).map((entry) => {
    const [apiVersion = '', kind = '', name = ''] = ['apiVersion', 'kind', 'name'].map((key) => textAt(entry, key));
    const ref = { apiVersion, kind, name, namespace: textAt(entry, 'namespace') };
    return { ref, entry, live: context.get(kindOf(apiVersion, kind), name, ref.namespace) };
  });
}

export function readInferred(members: readonly Ref[]): Finding {
  if (members.length === 0) {
    return {
      state: 'unknown',
      reason: 'StatusUnclear',
      message: 'Its records cannot be read, and no object that can be seen says that it belongs to it',
    };
  }
  return {
    state: 'working',
    reason: 'Ready',
    message: `Has ${count(members.length, 'object')} that can be seen`,
    notes: [
      'Its records cannot be read, so these are unknown: whether its latest revision failed, its hooks, and any object that is missing or cannot be seen',
    ],
    links: linksTo(members, 'member'),
  };
}

export function helmOn({ namespace, body }: Resource, context: Context, ...words: string[]): string {
  const driver = textAt(body, 'status', 'storage') === 'ConfigMap' ? 'HELM_DRIVER=configmap ' : '';
  return driver + helm(context, words, namespace);
}
