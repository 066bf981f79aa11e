import type { KubeClient } from '../kube/client.ts';
import { InputError } from '../model/errors.ts';
import { flagBefore, isCredential, MASK } from '../model/redact.ts';
import { type Fields, isFields, textAt, textMapAt, textsAt } from '../model/untrusted.ts';
import { Mask, secretValuesOf } from '../objects/mask.ts';
import { type Manifest, type Rendering, tasksOf } from '../plan/plan.ts';
import { manifestsOf, plansOf } from '../plan/plan-contents.ts';
import { mergeValues } from '../plan/values.ts';
import { lastDeployed, type ReleaseName, type ReleaseRecord } from '../releases/record.ts';
import { noSuchRelease, readHistory, readRendering } from './store/record-store.ts';
import { notRecorded } from './values.ts';

interface MaskedValues {
  masked: unknown;
  /** The names of the values that are masked. */
  hidden: string[];
}

/** What the user gave the chart or KUDO package. */
function givenValuesOf(record: ReleaseRecord, { values, state }: Rendering): Fields {
  if (values) return mergeValues(values);
  if (record.source.kind === 'helm') throw new InputError(notRecorded(record));
  if (record.source.kind !== 'kudo')
    throw new InputError(`Revision ${record.revision} of release ${record.name} has no recorded values`);
  const parameters = textMapAt(state, 'values');
  return Object.fromEntries(textsAt(state, 'set').map((name) => [name, parameters[name]]));
}

/** A shorter value is part of some Secret's value by chance. */
const SHORTEST_PART = 6;

/** A list or a map whose entries are all credentials, whatever their own names. */
const CREDENTIAL_GROUP = /(?:credentials|passwords|tokens|api_?keys|(?<!pull_?)secrets)(?:\[\d+\]|\.(?!name$)[^.]+)$/i;

/** Hides each value that went into a Secret, or that looks like a credential. */
export function maskValues(values: Fields, manifests: readonly Manifest[]): MaskedValues {
  const mask = new Mask();
  for (const manifest of manifests) mask.learn(manifest);
  const secrets = manifests.flatMap(secretValuesOf);
  const hidden: string[] = [];
  const isSecret = (name: string, text: string, label = ''): boolean =>
    isCredential(CREDENTIAL_GROUP.test(name) ? 'credential' : label, text) ||
    secrets.some((secret) => secret === text || (text.length >= SHORTEST_PART && secret.includes(text))) ||
    mask.text(`${name}=${text}`) !== `${name}=${text}`;
  /** `label` is the variable or the flag that the value is given to. */
  const walk = (value: unknown, name: string, label?: string): unknown => {
    if (Array.isArray(value))
      return value.map((item, index) => walk(item, `${name}[${index}]`, flagBefore(value, index)));
    if (isFields(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [
          key,
          walk(item, name ? `${name}.${key}` : key, key === 'value' ? textAt(value, 'name') : undefined),
        ]),
      );
    if (value === null || typeof value === 'boolean' || !isSecret(name, String(value), label)) return value;
    hidden.push(name);
    return MASK;
  };
  return { masked: walk(values, ''), hidden };
}

/** By default of the last revision that was deployed, or else of the latest. */
export async function readValues(
  client: KubeClient,
  release: ReleaseName,
  revision?: number,
): Promise<MaskedValues & { values: Fields }> {
  const history = await readHistory(client, release);
  if (history.length === 0) throw await noSuchRelease(client, release);
  const current = lastDeployed(history) ?? history.at(-1);
  const record = revision === undefined ? current : history.find((each) => each.revision === revision);
  if (!record) {
    const revisions = history.map((each) => each.revision).join(', ');
    throw new InputError(`Release ${release.name} has no revision ${revision}; it has ${revisions}`);
  }
  const rendering = await readRendering(client, record);
  const values = givenValuesOf(record, rendering);
  return { values, ...maskValues(values, plansOf(rendering).flatMap(tasksOf).flatMap(manifestsOf)) };
}
