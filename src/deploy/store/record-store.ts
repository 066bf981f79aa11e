import type { ApiObject } from '../../kube/api-object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { listAll } from '../../kube/list.ts';
import { deleteObject, getObject } from '../../kube/objects.ts';
import { InputError } from '../../model/errors.ts';
import { textAt } from '../../model/untrusted.ts';
import { didYouMean } from '../../model/wording.ts';
import { CONFIG_MAPS, SECRETS } from '../../objects/core-types.ts';
import type { Rendering } from '../../plan/plan.ts';
import { type HelmRelease, readHelmRelease } from '../../releases/helm.ts';
import { lastDeployed, type ReleaseName, type ReleaseRecord } from '../../releases/record.ts';
import {
  decodeHead,
  decodeRender,
  HEAD_TYPE,
  headName,
  partNames,
  RECORD_LABEL,
} from '../../releases/record-secrets.ts';

const REVISIONS_KEPT = 10;
const HEADS = `type=${HEAD_TYPE}`;

/** The name goes into a label's value and a Secret's name. */
export function checkReleaseName(name: string): void {
  if (name.length <= 63 && /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/.test(name)) return;
  throw new InputError(
    `${JSON.stringify(name)} is not a valid release name: use up to 63 lower-case letters, digits, dots and dashes`,
  );
}

/** Oldest first. */
export async function readHistory(client: KubeClient, { name, namespace }: ReleaseName): Promise<ReleaseRecord[]> {
  checkReleaseName(name);
  const heads = await listAll(client, SECRETS, {
    namespace,
    labelSelector: `${RECORD_LABEL}=${name}`,
    fieldSelector: HEADS,
  });
  return heads.map(decodeHead).sort((a, b) => a.revision - b.revision);
}

export async function noSuchRelease(client: KubeClient, { name, namespace }: ReleaseName): Promise<InputError> {
  const heads = await listAll(client, SECRETS, { namespace, fieldSelector: HEADS, metadataOnly: true });
  const names = heads.flatMap((head) => textAt(head, 'metadata', 'labels', RECORD_LABEL) ?? []);
  return new InputError(`There is no release ${name} in namespace ${namespace}${didYouMean(name, names)}`);
}

export async function readRendering(client: KubeClient, record: ReleaseRecord): Promise<Rendering> {
  const { namespace } = record;
  const parts = await Promise.all(partNames(record).map((name) => getObject(client, SECRETS, { namespace, name })));
  // Its digest shows that it is just what a Verdict of this format wrote.
  return decodeRender(record, parts) as Rendering;
}

export async function fetchHelmRelease(
  client: KubeClient,
  { name, namespace }: ReleaseName,
): Promise<HelmRelease | undefined> {
  const query = { namespace, labelSelector: `owner=helm,name=${name}` };
  const secrets = await listAll(client, SECRETS, query);
  if (secrets.length > 0) return readHelmRelease(secrets, 'Secret');
  // With HELM_DRIVER=configmap. A role that cannot list ConfigMaps has not used that driver.
  const configMaps = await listAll(client, CONFIG_MAPS, query).catch((error: unknown) => {
    if (hasCode(error, 403)) return [];
    throw error;
  });
  return readHelmRelease(configMaps, 'ConfigMap');
}

function storedFor(client: KubeClient, { name, namespace }: ReleaseName): Promise<ApiObject[]> {
  checkReleaseName(name);
  return listAll(client, SECRETS, { namespace, labelSelector: `${RECORD_LABEL}=${name}`, metadataOnly: true });
}

export async function hasStoredAnything(client: KubeClient, release: ReleaseName): Promise<boolean> {
  return (await storedFor(client, release)).length > 0;
}

/** Drops old revisions, though never the one to roll back to. */
export function trimHistory(client: KubeClient, release: ReleaseName, history: ReleaseRecord[]): Promise<void> {
  const fallback = lastDeployed(history.slice(0, -1));
  return keepOnly(client, release, [...history.slice(-REVISIONS_KEPT), ...(fallback ? [fallback] : [])]);
}

/** Also removes the parts that a killed deploy wrote before it could write their head. */
export async function keepOnly(client: KubeClient, release: ReleaseName, records: ReleaseRecord[]): Promise<void> {
  const { namespace } = release;
  const kept = new Set(records.flatMap((record) => [headName(record), ...partNames(record)]));
  const stored = await storedFor(client, release);
  // Heads go first and oldest first, so that whatever an interruption leaves is a whole, latest revision.
  const rank = (name: string): number => Number(/\.v(\d+)$/.exec(name)?.[1] ?? Number.MAX_SAFE_INTEGER);
  const toDelete = stored.map(({ metadata }) => metadata).filter(({ name }) => !kept.has(name));
  for (const { name, uid } of toDelete.sort((a, b) => rank(a.name) - rank(b.name))) {
    await deleteObject(client, SECRETS, { namespace, name }, { uid });
  }
}
