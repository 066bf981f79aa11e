// The clusters that the stand-in deploys to. Each fails as Kubernetes does, with an error that has a `code`.
import { connect } from '../../../src/kube/client.ts';
import { ago } from '../judging.ts';

/** Like Argo CD 3 by default, it leaves Endpoints and EndpointSlices out. */
const KINDS = {
  v1: ['Pod', 'Service', 'PersistentVolumeClaim', 'ConfigMap', 'Secret'],
  'apps/v1': ['Deployment', 'ReplicaSet', 'StatefulSet', 'ControllerRevision'],
};

/** One namespace of the real test cluster. */
export async function realDestination({ onTestFinished }, { kubeconfig, namespace }) {
  const client = await connect({ kubeconfig });
  onTestFinished(() => client.close());
  const get = async (apiVersion, rest, query) => {
    const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${namespace}/${rest}`;
    return (await client.request({ path, query })).body;
  };
  const list = async (apiVersion, kind) =>
    (await get(apiVersion, `${kind.toLowerCase()}s`)).items.map((item) => ({ apiVersion, kind, ...item }));
  return {
    async objects() {
      const lists = Object.entries(KINDS).flatMap(([apiVersion, kinds]) => kinds.map((kind) => list(apiVersion, kind)));
      return (await Promise.all(lists)).flat().filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt');
    },
    object: ({ group, version, kind, name }) =>
      get(group ? `${group}/${version}` : version, `${kind.toLowerCase()}s/${name}`),
    events: async (uid) => (await get('v1', 'events', { fieldSelector: `involvedObject.uid=${uid}` })).items,
    log: (pod, query) => get('v1', `pods/${pod}/log`, { ...query, timestamps: true }),
  };
}

export const refusal = (code, message) => Object.assign(new Error(message), { code });

/** Gives each object a uid, and each reference the uid of what it names. */
function withUids({ metadata, involvedObject: about, ...object }) {
  const uid = ({ kind, name }) => `uid-of-${kind}-${name}`;
  const ownerReferences = metadata.ownerReferences?.map((owner) => ({ ...owner, uid: uid(owner) }));
  return {
    ...object,
    involvedObject: about && { ...about, uid: uid(about) },
    metadata: { resourceVersion: '1', ...metadata, uid: uid({ ...object, ...metadata }), ownerReferences },
  };
}

/** Made-up objects and events, for faults and load. A test may replace `items`, and any method. */
export function madeUpDestination(items, log = '') {
  const all = () => destination.items.map(withUids);
  const destination = {
    items,
    objects: () => all().filter(({ kind }) => kind !== 'Event'),
    object({ kind, name }) {
      const found = destination.items.find((one) => one.kind === kind && one.metadata.name === name);
      if (!found) throw refusal(404, `${kind.toLowerCase()}s "${name}" not found`);
      return withUids(found);
    },
    events: (uid) => all().filter(({ involvedObject }) => involvedObject?.uid === uid),
    log: () => log.replace(/^(?=.)/gm, `${ago(5)} `),
  };
  return destination;
}
