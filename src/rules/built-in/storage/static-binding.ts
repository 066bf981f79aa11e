/** A PVC that nothing provisions, and why none of the volumes that exist is bound to it. */

import {
  nearestVolumes,
  storageClassOf,
  type VolumeFit,
  type VolumeMismatch,
  volumeMismatches,
} from '../../../fit/volumes.ts';
import { PERSISTENT_VOLUME, type Pvc } from '../../../graph/kinds/storage.ts';
import { latest } from '../../../model/time.ts';
import { describeEvent, withReason } from '../../events.ts';
import type { Finding, Fix } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import { nameHint } from '../../look-ups.ts';
import type { Context } from '../../rule.ts';
import { createdAt } from '../../timestamps.ts';

type Explanation = Pick<Finding, 'diagnosis' | 'message' | 'evidence' | 'fix'>;

const MOST_VOLUMES = 4;

const DIAGNOSES: Record<VolumeMismatch['field'], Finding['diagnosis']> = {
  claimRef: 'VolumeTaken',
  released: 'VolumeTaken',
  phase: 'VolumeTaken',
  capacity: 'VolumeTooSmall',
  accessModes: 'VolumeModeMismatch',
  volumeMode: 'VolumeModeMismatch',
  storageClassName: 'VolumeClassMismatch',
  selector: 'VolumeSelectorMismatch',
};

function describeFit({ volume, mismatches }: VolumeFit): string {
  return `PersistentVolume ${volume.name} ${mismatches.map(({ text }) => text).join('; it ')}`;
}

function fixFor(pvc: Pvc, { volume, mismatches }: VolumeFit, context: Context): Fix {
  const fields = mismatches.map(({ field }) => field);
  if (fields.join() === 'released') {
    return {
      text: "Free the volume (warning: this PVC then gets the old one's data)",
      command: kubectlOn(context, 'patch', volume, '-p', '{"spec":{"claimRef":null}}'),
    };
  }
  if (fields.some((field) => DIAGNOSES[field] === 'VolumeTaken'))
    return editFix(
      'A volume serves one PVC only. Create another PersistentVolume, or name a StorageClass',
      pvc,
      context,
    );
  const names = fields.map((field) => (field === 'capacity' ? 'requested size' : field));
  return editFix(`Create a PersistentVolume that fits, or correct the ${names.join(' and ')}`, pvc, context);
}

function explainFit(pvc: Pvc, fit: VolumeFit, context: Context): Explanation {
  const [first] = fit.mismatches;
  return { diagnosis: first && DIAGNOSES[first.field], message: describeFit(fit), fix: fixFor(pvc, fit, context) };
}

/** The PVCs of one template share an answer, unless a volume is reserved for one of them. */
function nearestFor(pvc: Pvc, context: Context): VolumeFit[] {
  const reserved = context.memo(PERSISTENT_VOLUME, 'reserved', undefined, () => {
    const references = context.all(PERSISTENT_VOLUME).map(({ body }) => body.spec?.claimRef);
    return new Set(references.map((reference) => `${reference?.namespace}/${reference?.name}`));
  });
  const own = `${pvc.namespace}/${pvc.name}`;
  const key = JSON.stringify([pvc.body.spec, storageClassOf(pvc), reserved.has(own) && own]);
  return context.memo(PERSISTENT_VOLUME, key, undefined, () =>
    nearestVolumes(pvc, context.all(PERSISTENT_VOLUME), MOST_VOLUMES),
  );
}

/** `state` is present where a volume fits, so that binding is only a matter of time or of the pod's node. */
export function explainUnbound(pvc: Pvc, context: Context): Explanation & Partial<Pick<Finding, 'state'>> {
  const [nearest, ...others] = nearestFor(pvc, context);
  if (!nearest) {
    return {
      diagnosis: context.isListed(PERSISTENT_VOLUME) ? 'NoVolumes' : undefined,
      message: 'No volume matches it, and nothing will provision one',
      fix: editFix('Create a matching PersistentVolume, or name a StorageClass that has a provisioner', pvc, context),
    };
  }
  if (nearest.mismatches.length === 0) {
    return {
      state: 'slow',
      message: `PersistentVolume ${nearest.volume.name} fits it, and has not been bound yet`,
      fix: {
        text: "Check that its pod can run on a node that the volume's nodeAffinity allows",
        command: kubectlOn(context, 'describe', nearest.volume),
      },
    };
  }
  const explanation = explainFit(pvc, nearest, context);
  return { ...explanation, message: `No volume fits it: ${explanation.message}`, evidence: others.map(describeFit) };
}

/** A PVC that names its volume needs no class and no provisioner. */
export function readNamedVolume(pvc: Pvc, name: string, context: Context): Finding {
  const volume = context.get(PERSISTENT_VOLUME, name);
  const failures = withReason(context.events(), 'FailedBinding', 'VolumeMismatch');
  const remedy = `Provide a free PersistentVolume ${name} of the same class, size and access modes, or correct volumeName`;
  const finding: Finding = {
    state: failures.length > 0 ? 'struggling' : 'slow',
    reason: 'NoMatchingVolume',
    message: `PersistentVolume ${name} has not been bound to it`,
    since: latest([createdAt(pvc), volume && createdAt(volume)]),
    evidence: failures.slice(-1).map(describeEvent),
    fix: editFix(remedy, pvc, context),
  };
  if (!volume) {
    if (!context.isListed(PERSISTENT_VOLUME)) return finding;
    const message = `PersistentVolume ${name} does not exist${nameHint(PERSISTENT_VOLUME, name, context)}`;
    return { ...finding, state: 'struggling', diagnosis: 'NoVolumes', message };
  }
  const mismatches = volumeMismatches(pvc, volume);
  if (mismatches.length === 0) return finding;
  return { ...finding, state: 'struggling', ...explainFit(pvc, { volume, mismatches }, context) };
}
