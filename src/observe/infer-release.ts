import { resourceOf } from '../graph/resource-of.ts';
import { byKey } from '../model/order.ts';
import { groupKindOf, type Ref, refKey, refOf } from '../model/ref.ts';
import { at } from '../model/untrusted.ts';
import { recordFormatOf } from './record-formats.ts';
import type { View } from './view.ts';

/** Where a release's records cannot be read, stands in for it with the objects at hand that say they belong to it. */
export function inferRelease({ graph }: View, ref: Ref): void {
  const { apiVersion, kind, namespace, name } = ref;
  const isMember = recordFormatOf(groupKindOf(ref))?.isMember;
  const held = graph.resource(refKey(ref));
  if (!isMember || namespace === undefined || (held && !at(held.body, 'status', 'isInferred'))) return;
  const found = [...graph.resources()].filter((resource) => isMember(resource, { namespace, name }));
  const members = found.sort(byKey).map(refOf);
  if (JSON.stringify(members) === JSON.stringify(at(held?.body, 'spec', 'members'))) return;
  const resource = resourceOf({
    apiVersion,
    kind,
    metadata: { namespace, name },
    spec: { members },
    status: { isInferred: true },
  });
  if (resource) graph.put(resource);
}
