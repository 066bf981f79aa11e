/** Turns what a source compiled to into what is sent: each object named, placed, marked and tidied. */

import { createHash } from 'node:crypto';
import type { ServedTypes } from '../../kube/served-types.ts';
import { InputError } from '../../model/errors.ts';
import { groupKindOf, kindKey, labelOf, type Ref } from '../../model/ref.ts';
import { fieldsAt, isFields, listAt, textAt } from '../../model/untrusted.ts';
import { CRDS, isKind } from '../../objects/core-types.ts';
import { clientConfigsOf, isPlaceholderCa } from '../../objects/webhooks.ts';
import { type Manifest, type Rendering, type Task, tasksOf } from '../../plan/plan.ts';
import { kindKeyDefinedBy, manifestsOf, objectsOf, plansOf, refOfManifest } from '../../plan/plan-contents.ts';
import type { ReleaseName } from '../../releases/record.ts';
import type { Session } from '../session.ts';
import { marksOf } from './ownership.ts';

/** An exported manifest has these, and the server would refuse them or take them as preconditions. */
const SERVER_FIELDS = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];

/** The server tracks no owner for what `stringData` writes, so a key removed from it would stay for ever. */
function foldStringData(secret: Manifest): void {
  const encoded = Object.entries(fieldsAt(secret, 'stringData')).map(([key, value]) => {
    if (value === null || typeof value === 'string') return [key, Buffer.from(value ?? '').toString('base64')];
    throw new InputError(`${labelOf(refOfManifest(secret))}: stringData.${key} must be a string; put it in quotes`);
  });
  if (encoded.length === 0) return;
  secret.data = { ...fieldsAt(secret, 'data'), ...Object.fromEntries(encoded) };
  delete secret.stringData;
}

/** Charts hold a place for what a controller fills in. Owning that place would be a conflict at the next apply. */
function dropPlaceholders(manifest: Manifest): void {
  const isAggregated = manifest.kind === 'ClusterRole' && isFields(manifest.aggregationRule);
  if (isAggregated && listAt(manifest, 'rules').length === 0) delete manifest.rules;
  if (!isKind(manifest, CRDS) && !manifest.kind.endsWith('WebhookConfiguration')) return;
  for (const config of clientConfigsOf(manifest)) if (isPlaceholderCa(config.caBundle)) delete config.caBundle;
}

function tidy(manifest: Manifest, release: ReleaseName, isOwned: boolean): void {
  const { metadata } = manifest;
  delete manifest.status;
  for (const field of SERVER_FIELDS) delete metadata[field];
  if (isKind(manifest, 'Secret')) foldStringData(manifest);
  dropPlaceholders(manifest);
  if (isOwned) metadata.annotations = { ...fieldsAt(metadata, 'annotations'), ...marksOf(release) };
}

function scopesOf(tasks: Task[], served: ServedTypes): (type: Pick<Ref, 'apiVersion' | 'kind'>) => boolean {
  const defined = new Map(
    tasks.flatMap(manifestsOf).map((crd) => [kindKeyDefinedBy(crd), textAt(crd, 'spec', 'scope') !== 'Cluster']),
  );
  return (type) => served.byKind(groupKindOf(type))?.namespaced ?? defined.get(kindKey(groupKindOf(type))) ?? true;
}

function generatedName(manifest: Manifest, seed: string): string {
  const prefix = manifest.metadata.generateName;
  if (!prefix) throw new InputError(`A ${manifest.kind} has no metadata.name`);
  return prefix.slice(0, 55) + createHash('sha256').update(seed).digest('hex').slice(0, 8);
}

/** A copy to run. `id` is the revision's, so that a generated name is the same when the deploy is resumed. */
export async function place({ client, release, mask }: Session, compiled: Rendering, id: string): Promise<Rendering> {
  // Unlike structuredClone, this parts the objects that two plans share, just as the record does.
  const rendering: Rendering = JSON.parse(JSON.stringify(compiled));
  const tasks = plansOf(rendering).flatMap(tasksOf);
  const isNamespaced = scopesOf(tasks, await client.discover());
  const locate = (type: Pick<Ref, 'apiVersion' | 'kind'>, where: { namespace?: string }): void => {
    if (isNamespaced(type)) where.namespace ||= release.namespace;
    else delete where.namespace;
  };
  for (const [index, task] of tasks.entries()) {
    const objects = objectsOf(task);
    const borrowed = new Set(objects.filter(({ createOnly }) => createOnly).map(({ manifest }) => manifest));
    for (const manifest of manifestsOf(task)) {
      manifest.metadata.name ||= generatedName(manifest, `${id}/${index}`);
      locate(manifest, manifest.metadata);
      mask.learn(manifest);
      tidy(manifest, release, !borrowed.has(manifest));
    }
    const refs = task.kind === 'delete' ? task.objects : objects.flatMap(({ restartOn }) => restartOn?.changesOf ?? []);
    for (const ref of refs) locate(ref, ref);
  }
  return rendering;
}
