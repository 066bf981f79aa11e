/** What a workload's next pod will need, worked out from its template. No value is kept. */

import { at, type Fields, flagAt, listAt, textAt } from '../../model/untrusted.ts';
import { containersOf, podTemplateOf } from '../../objects/pod-template.ts';
import { derived } from '../kind.ts';
import type { Projected } from '../projection.ts';
import { readSetup } from './container-setup.ts';

/** A ConfigMap or Secret that it reads: one `key`, or all. The container `copiedBy` reads it only when it starts. */
const READ = {
  kind: 'text',
  name: 'text',
  key: 'text',
  optional: 'flag',
  copiedBy: 'text',
  /** The kubelet mounts an empty folder for a `subPath` that is no key. */
  isSubPath: 'flag',
} as const;

const TEMPLATE_SETUP = {
  reads: [READ],
  /** The secrets driver may make a Secret as the pod starts. */
  mountsSecretsStore: 'flag',
  callsByName: 'flag',
  /** Its look-ups go elsewhere, or policies may not apply to it. */
  bypassesClusterDns: 'flag',
} as const;

export type TemplateSetup = Projected<typeof TEMPLATE_SETUP>;
export type Read = Projected<typeof READ>;

function readsOfVolume(volume: unknown, containers: readonly Fields[]): Read[] {
  return [volume, ...listAt(volume, 'projected', 'sources')].flatMap((source) => {
    const holder = at(source, 'secret') ?? at(source, 'configMap');
    const name = textAt(holder, 'secretName') ?? textAt(holder, 'name');
    if (name === undefined) return [];
    const read = { kind: at(source, 'secret') ? 'Secret' : 'ConfigMap', name, optional: flagAt(holder, 'optional') };
    const items = listAt(holder, 'items');
    const copies = containers.flatMap((container) =>
      listAt(container, 'volumeMounts').flatMap((mount): Read[] => {
        const path = textAt(mount, 'name') === textAt(volume, 'name') ? textAt(mount, 'subPath') : undefined;
        const item = items.find((one) => textAt(one, 'path') === path);
        const key = items.length > 0 ? textAt(item, 'key') : path;
        return path && key ? [{ ...read, key, copiedBy: textAt(container, 'name'), isSubPath: true }] : [];
      }),
    );
    return [read, ...items.map((item) => ({ ...read, key: textAt(item, 'key') })), ...copies];
  });
}

function readTemplateSetup(workload: Fields): TemplateSetup | undefined {
  const template = podTemplateOf(workload);
  if (!template) return undefined;
  const setups = readSetup(template);
  const volumes = listAt(template, 'spec', 'volumes');
  const inEnv = setups.flatMap(({ name: copiedBy, envSources = [] }) =>
    envSources.map(({ kind, name, key, optional }) => ({ kind, name, key, optional, copiedBy })),
  );
  const reads = [...inEnv, ...volumes.flatMap((volume) => readsOfVolume(volume, containersOf(template)))];
  const hosts = setups.flatMap(({ calls = [] }) => calls.flatMap(({ host, isOff }) => (isOff ? [] : (host ?? []))));
  const setup: TemplateSetup = {};
  if (reads.length > 0) setup.reads = reads;
  if (volumes.some((volume) => textAt(volume, 'csi', 'driver')?.startsWith('secrets-store.')))
    setup.mountsSecretsStore = true;
  if (hosts.some((host) => /[a-z]/.test(host) && host !== 'localhost')) setup.callsByName = true;
  if (flagAt(template, 'spec', 'hostNetwork') || /^(?:Default|None)$/.test(textAt(template, 'spec', 'dnsPolicy') ?? ''))
    setup.bypassesClusterDns = true;
  return setup;
}

export const NEXT_POD = derived(TEMPLATE_SETUP, readTemplateSetup);
