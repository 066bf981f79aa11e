// What Argo CD's application controller would write about some objects: their tree, and the Application's status.
// https://github.com/argoproj/argo-cd/blob/37ee0097cf/controller/appcontroller.go
// https://github.com/argoproj/argo-cd/tree/37ee0097cf/gitops-engine/pkg/health

const WORST_FIRST = ['Unknown', 'Degraded', 'Missing', 'Progressing', 'Suspended', 'Healthy'];
export const REVISION = '4f2a9c1e0b7d4c5a8e3f6b2d1c0a9e8f7d6c5b4a';

function podHealth({ spec, status }) {
  const containers = status.containerStatuses ?? [];
  if (status.phase === 'Succeeded') return 'Healthy';
  if (status.phase === 'Failed') return 'Degraded';
  if ((spec.restartPolicy ?? 'Always') !== 'Always') return 'Progressing';
  if (containers.some(({ state }) => /^Err|Error$|BackOff$/.test(state.waiting?.reason))) return 'Degraded';
  if (status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True')) return 'Healthy';
  return containers.some(({ lastState }) => lastState?.terminated) ? 'Degraded' : 'Progressing';
}

const byReplicas = ({ spec, status }) => ((status.availableReplicas ?? 0) < spec.replicas ? 'Progressing' : 'Healthy');

const HEALTH = {
  Pod: podHealth,
  Deployment: byReplicas,
  ReplicaSet: byReplicas,
  StatefulSet: byReplicas,
  Service: () => 'Healthy',
  PersistentVolumeClaim: ({ status }) => (status.phase === 'Bound' ? 'Healthy' : 'Progressing'),
};

function refOf({ apiVersion, kind, metadata: { namespace, name } }) {
  const [version, group] = apiVersion.split('/').reverse();
  return { group, version, kind, namespace, name };
}

/** Argo CD takes a StatefulSet for the owner of the PVCs that its templates name. */
function parentsOf(object, byUid) {
  const { ownerReferences = [], name } = object.metadata;
  const namesIt = ({ spec, metadata }) =>
    spec?.volumeClaimTemplates?.some((template) => name.startsWith(`${template.metadata.name}-${metadata.name}-`));
  if (object.kind === 'PersistentVolumeClaim') return [...byUid.values()].filter(namesIt);
  return ownerReferences.flatMap((owner) => byUid.get(owner.uid) ?? []);
}

function nodeOf(object, byUid) {
  const { uid, resourceVersion, creationTimestamp } = object.metadata;
  const health = HEALTH[object.kind]?.(object);
  const parents = parentsOf(object, byUid);
  const restarts = (object.status?.containerStatuses ?? []).reduce((sum, one) => sum + (one.restartCount ?? 0), 0);
  return {
    ...refOf(object),
    uid,
    resourceVersion,
    createdAt: creationTimestamp,
    health: health && { status: health },
    parentRefs: parents.length > 0 ? parents.map((one) => ({ ...refOf(one), uid: one.metadata.uid })) : undefined,
    info: restarts > 0 ? [{ name: 'Restart Count', value: String(restarts) }] : undefined,
  };
}

/** Every object without a parent is taken to be in Git. `missing` are in Git, and not in the cluster. */
export function treeOf(objects, missing = []) {
  const absent = missing.map((object) => ({ ...refOf(object), health: { status: 'Missing' } }));
  const byUid = new Map(objects.map((object) => [object.metadata.uid, object]));
  return { nodes: [...absent, ...objects.map((object) => nodeOf(object, byUid))] };
}

/** As the API gives it, with no `apiVersion` and no `kind`. */
export function applicationOf(name, { destination = { name: 'prod' }, revision = REVISION, status }, tree, now) {
  const resources = tree.nodes
    .filter(({ parentRefs }) => !parentRefs)
    .map(({ group, version, kind, namespace, name, health, uid }) => {
      return { group, version, kind, namespace, name, health, status: uid ? 'Synced' : 'OutOfSync' };
    });
  const health = WORST_FIRST.find((word) => resources.some((one) => one.health?.status === word)) ?? 'Healthy';
  const sync = resources.every((one) => one.status === 'Synced') ? 'Synced' : 'OutOfSync';
  return {
    metadata: { name, namespace: 'argocd', uid: `uid-of-${name}`, resourceVersion: '1', creationTimestamp: now },
    spec: { project: 'default', source: { repoURL: 'https://git.test/shop.git', path: name }, destination },
    status: {
      resources,
      health: { status: health, lastTransitionTime: now },
      sync: { status: sync, revision },
      ...status,
    },
  };
}
