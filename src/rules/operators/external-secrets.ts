import { kindOf } from '../../graph/kind.ts';
import { SECRET } from '../../graph/kinds/configuration.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, flagAt, listAt, textAt } from '../../model/untrusted.ts';
import { conditionOf } from '../conditions.ts';
import { asParts, type Finding } from '../finding.ts';
import { refIn } from '../generic/references.ts';
import { staleStatus } from '../timestamps.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

function storesOf({ apiVersion, namespace, body }: Resource): Ref[] {
  const items = [...listAt(body, 'spec', 'data'), ...listAt(body, 'spec', 'dataFrom')];
  return [
    at(body, 'spec', 'secretStoreRef'),
    ...listAt(body, 'spec', 'secretStoreRefs'),
    ...items.map((item) => at(item, 'sourceRef', 'storeRef')),
  ].flatMap((store) => {
    const isShared = textAt(store, 'kind') === 'ClusterSecretStore';
    return refIn(store, { apiVersion, kind: 'SecretStore', namespace: isShared ? undefined : namespace });
  });
}

function isSyncedOnce({ kind, body: { spec } }: Resource): boolean {
  const policy = textAt(spec, 'refreshPolicy');
  if (policy === 'CreatedOnce' || flagAt(spec, 'target', 'immutable')) return true;
  const followsChanges = policy === 'OnChange' || kind === 'PushSecret';
  return !followsChanges && /^(0[hms]?)+$/.test(String(at(spec, 'refreshInterval')));
}

/** It has no `observedGeneration`, but `syncedResourceVersion` starts with the generation that was last synced. */
function unsyncedChange(secret: Resource): Finding | undefined {
  const { body } = secret;
  const [, synced] = /^(\d+)-/.exec(textAt(body, 'status', 'syncedResourceVersion') ?? '') ?? [];
  if (synced === undefined || isSyncedOnce(secret) || !conditionOf(body, 'Ready')?.holds) return undefined;
  return staleStatus(secret, Number(synced));
}

export const externalSecrets = operator('external-secrets', [
  // https://github.com/external-secrets/external-secrets/blob/cc5bfbc223/pkg/controllers/externalsecret/externalsecret_controller.go
  {
    kinds: ['ExternalSecret.external-secrets.io'],
    owns: false,
    read: unsyncedChange,
    // With creationPolicy Merge and nothing to merge into, it says Ready and writes nothing.
    conditions: { 'Ready=True/SecretMissing': 'unready', 'Ready=True/ResourceMissing': 'unready' },
    dependencies: storesOf,
    produces: { kind: SECRET, namedBy: ({ body, name }) => [textAt(body, 'spec', 'target', 'name') ?? name] },
    fix: fixIn('Check that each remote key exists and that the store may read it, or correct it'),
  },
  // https://github.com/external-secrets/external-secrets/blob/cc5bfbc223/pkg/controllers/pushsecret/pushsecret_controller.go
  { kinds: ['PushSecret.external-secrets.io'], owns: false, read: unsyncedChange, dependencies: storesOf },
  // https://github.com/external-secrets/external-secrets/blob/cc5bfbc223/pkg/controllers/secretstore/common.go
  {
    kinds: ['SecretStore.external-secrets.io', 'ClusterSecretStore.external-secrets.io'],
    owns: false,
    fix: fixIn("Correct the provider's address, role or credentials"),
  },
  // https://github.com/external-secrets/external-secrets/blob/cc5bfbc223/apis/externalsecrets/v1/clusterexternalsecret_types.go
  // https://github.com/external-secrets/external-secrets/blob/cc5bfbc223/pkg/controllers/clusterexternalsecret/util.go
  {
    kinds: ['ClusterExternalSecret.external-secrets.io', 'ClusterPushSecret.external-secrets.io'],
    // Older versions append a condition for each change and never take one back.
    conditions: { PartiallyReady: 'ignore', NotReady: 'ignore', 'Ready=False': 'error' },
    signals: ({ body }) =>
      listAt(body, 'status', 'failedNamespaces').map((failure) => ({
        level: 'error',
        source: `Failed in namespace ${textAt(failure, 'namespace')}`,
        text: textAt(failure, 'reason'),
      })),
    // Ready only says that one was made in each namespace, and not that it has synced.
    owns: false,
    links: ({ apiVersion, kind }, context, finding) =>
      asParts(context.owned(kindOf(apiVersion, kind.replace(/^Cluster/, ''))), finding),
  },
  { kinds: ['*.generators.external-secrets.io'], configuration: true },
]);
