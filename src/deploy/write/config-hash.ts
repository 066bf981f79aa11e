import { createHash } from 'node:crypto';
import { refKey } from '../../model/ref.ts';
import { at, fieldsAt } from '../../model/untrusted.ts';
import { podTemplateOf } from '../../objects/pod-template.ts';
import type { PlannedObject } from '../../plan/plan.ts';
import { findLive } from '../prune/remove.ts';
import type { Session } from '../session.ts';

const SKIP = 'kudo.dev/skip-hash-calculation';

/** The object with a hash of its configuration in its pod template, so that a change to that rolls its pods. */
export async function withConfigHash(session: Session, object: PlannedObject): Promise<PlannedObject> {
  if (!object.restartOn) return object;
  const manifest = structuredClone(object.manifest);
  const template = podTemplateOf(manifest);
  if (!template) return object;
  const { annotation, changesOf } = object.restartOn;
  const contents = await Promise.all(
    changesOf.map(async (ref) => {
      const live = (await findLive(session, ref))?.live;
      if (!live || at(live, 'metadata', 'annotations', SKIP) !== undefined) return [refKey(ref)];
      // The uid is a salt: whoever can read only the pod must not be able to test guesses at a password.
      return [refKey(ref), live.data, live.binaryData, ref.kind === 'Secret' && live.metadata.uid];
    }),
  );
  const hash = createHash('sha256').update(JSON.stringify(contents)).digest('hex').slice(0, 32);
  const annotations = { ...fieldsAt(template, 'metadata', 'annotations'), [annotation]: hash };
  template.metadata = { ...fieldsAt(template, 'metadata'), annotations };
  return { ...object, manifest };
}
