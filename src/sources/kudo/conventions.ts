/** The labels and annotations that KUDO adds. Packages select pods by them. */

import { type Fields, fieldsAt, isFields, listAt } from '../../model/untrusted.ts';
import { isKind } from '../../objects/core-types.ts';
import { podTemplateOf } from '../../objects/pod-template.ts';
import { configurationOf } from '../../objects/references.ts';
import type { Manifest, PlannedObject } from '../../plan/plan.ts';
import type { Instance, Position } from './instance.ts';

/** The pod template of a Job cannot change, so it gets nothing that would. */
const CHANGEABLE = [
  'Deployment.apps',
  'StatefulSet.apps',
  'DaemonSet.apps',
  'ReplicaSet.apps',
  'ReplicationController',
  'CronJob.batch',
];

function add(object: Fields, field: 'labels' | 'annotations', entries: Record<string, string>): void {
  const metadata = fieldsAt(object, 'metadata');
  object.metadata = { ...metadata, [field]: { ...fieldsAt(metadata, field), ...entries } };
}

export function withConventions(
  given: Manifest,
  { name, operator }: Instance,
  { plan, phase, step }: Position,
): Manifest {
  const manifest = structuredClone(given);
  const pod = isKind(manifest, ...CHANGEABLE, 'Job.batch') ? podTemplateOf(manifest) : undefined;
  const pvcs = isKind(manifest, 'StatefulSet.apps') ? listAt(manifest, 'spec', 'volumeClaimTemplates') : [];
  for (const object of [manifest, pod, ...pvcs].filter(isFields)) {
    add(object, 'labels', { heritage: 'kudo', 'kudo.dev/operator': operator.name, 'kudo.dev/instance': name });
  }
  add(manifest, 'annotations', { 'kudo.dev/plan': plan, 'kudo.dev/phase': phase, 'kudo.dev/step': step });
  if (pod && isKind(manifest, ...CHANGEABLE)) {
    add(pod, 'annotations', { 'kudo.dev/operator-version': operator.operatorVersion });
  }
  return manifest;
}

export function restartOf(manifest: Manifest): Pick<PlannedObject, 'restartOn'> {
  const changesOf = isKind(manifest, ...CHANGEABLE) ? configurationOf(manifest) : [];
  return changesOf.length === 0 ? {} : { restartOn: { annotation: 'kudo.dev/dependencies-hash', changesOf } };
}
