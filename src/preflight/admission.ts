/** What the namespace's LimitRanges and Pod Security level will make of a manifest's pods. */

import { type Limit, podBreaches, pvcBreaches, withLimitDefaults } from '../fit/limit-range.ts';
import { securityBreaches } from '../fit/pod-security.ts';
import { POD, type PodSpec } from '../graph/kinds/pods.ts';
import { PVC, type PvcSpec } from '../graph/kinds/storage.ts';
import { type Projected, projectorFor } from '../graph/projection.ts';
import { type Fields, fieldsAt, listAt, textAt } from '../model/untrusted.ts';
import { listing } from '../model/wording.ts';
import type { Manifest } from '../plan/plan.ts';
import type { Overlay } from './overlay.ts';
import type { Problem } from './problem.ts';
import { pvcsOf, wholeTemplateOf, whyIdle } from './templates.ts';

const LIMIT = {
  type: 'text',
  min: 'map',
  max: 'map',
  default: 'map',
  defaultRequest: 'map',
  maxLimitRequestRatio: 'map',
} as const;
const projectLimit: (limit: Fields, fault: object) => Projected<typeof LIMIT> = projectorFor(LIMIT);
const ENFORCE = 'pod-security.kubernetes.io/enforce';

function limitsIn(namespace: string | undefined, overlay: Overlay): Promise<(Limit & { name?: string })[]> {
  return overlay.once(`limits ${namespace}`, async () => {
    const ranges = await overlay.all({ apiVersion: 'v1', kind: 'LimitRange' }, { namespace });
    return ranges.flatMap((range) =>
      listAt(range, 'spec', 'limits').map((limit) => ({
        ...projectLimit(fieldsAt(limit), {}),
        name: range.metadata.name,
      })),
    );
  });
}

export const pvcSpecOf = (pvc: Fields): PvcSpec => PVC.project(pvc, {}).spec ?? {};

/** The spec of its pods, with the requests and limits that the namespace fills in. */
export async function admittedSpec(manifest: Manifest, overlay: Overlay): Promise<PodSpec | undefined> {
  const template = wholeTemplateOf(manifest);
  if (!template) return undefined;
  const { spec, derived } = POD.project(template, {});
  const limits = await limitsIn(manifest.metadata.namespace, overlay);
  return withLimitDefaults({ ...spec, tolerations: derived?.tolerations }, limits);
}

export async function checkLimitRanges(manifest: Manifest, overlay: Overlay): Promise<Problem[]> {
  const spec = await admittedSpec(manifest, overlay);
  const pvcs = pvcsOf(manifest);
  if (!spec && pvcs.length === 0) return [];
  return (await limitsIn(manifest.metadata.namespace, overlay)).flatMap((limit): Problem[] => {
    const breaches = [
      ...(spec ? podBreaches(spec, limit) : []),
      ...pvcs.flatMap((pvc) => pvcBreaches(textAt(pvc, 'metadata', 'name') ?? '', pvcSpecOf(pvc), limit)),
    ];
    if (breaches.length === 0) return [];
    return [
      {
        manifest,
        reason: 'CreateRefused',
        diagnosis: 'LimitRangeRefuses',
        message: `LimitRange ${limit.name} will refuse it: ${breaches[0]}`,
        evidence: breaches.slice(1).map((breach) => `Also: ${breach}`),
        fix: `Set requests and limits in the source that LimitRange ${limit.name} allows`,
        doubt: whyIdle(manifest),
      },
    ];
  });
}

export async function checkPodSecurity(manifest: Manifest, overlay: Overlay): Promise<Problem[]> {
  const template = wholeTemplateOf(manifest);
  const name = manifest.metadata.namespace;
  if (!template || name === undefined) return [];
  const ref = { apiVersion: 'v1', kind: 'Namespace', name };
  // A label that the source does not have stays on the namespace.
  const labels = {
    ...fieldsAt(await overlay.live(ref), 'metadata', 'labels'),
    ...fieldsAt(overlay.planned(ref), 'metadata', 'labels'),
  };
  const level = textAt(labels, ENFORCE);
  if (level === undefined || level === 'privileged') return [];
  const pinned = /^v1\.(\d+)$/.exec(textAt(labels, `${ENFORCE}-version`) ?? '')?.[1];
  const breaches = securityBreaches(
    template,
    level,
    Math.min(Number(pinned ?? Infinity), await overlay.minorVersion()),
  );
  if (breaches.length === 0) return [];
  const mayBeExempt = textAt(template, 'spec', 'runtimeClassName') && 'The cluster may exempt its RuntimeClass';
  return [
    {
      manifest,
      reason: 'CreateRefused',
      diagnosis: 'PodSecurityRefuses',
      message: `Namespace ${name} enforces the Pod Security level ${level}, which will refuse its pods`,
      evidence: breaches.length > 8 ? [...breaches.slice(0, 7), listing(breaches.slice(7), 1)] : breaches,
      fix: `Make the pod template meet that level, or deploy it to a namespace that allows it`,
      doubt: whyIdle(manifest) ?? mayBeExempt,
    },
  ];
}
