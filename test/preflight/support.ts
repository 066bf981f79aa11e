import { ApiError } from '../../src/kube/errors.ts';
import { ServedTypes } from '../../src/kube/served-types.ts';
import { groupOf } from '../../src/model/ref.ts';
import { formatLabels } from '../../src/model/selector.ts';
import { findProblems } from '../../src/preflight/find-problems.ts';
import { RuleBook } from '../../src/rules/rule-book.ts';
import { DEFAULT_SETTINGS } from '../../src/rules/settings.ts';
import { node, object } from '../support/objects.ts';

const KINDS = {
  v1: 'Pod Secret ConfigMap Service ServiceAccount PersistentVolumeClaim ResourceQuota LimitRange /Node /Namespace /PersistentVolume',
  'apps/v1': 'Deployment StatefulSet DaemonSet',
  'storage.k8s.io/v1': '/StorageClass',
  'networking.k8s.io/v1': 'NetworkPolicy /IngressClass',
  'scheduling.k8s.io/v1': '/PriorityClass',
  'cert-manager.io/v1': 'Certificate',
};

const TYPES = Object.entries(KINDS).flatMap(([apiVersion, kinds]) =>
  kinds.split(' ').map((word) => {
    const kind = word.replace('/', '');
    const plural = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
    const verbs = ['get', 'list'];
    return { apiVersion, group: groupOf(apiVersion), kind, plural, namespaced: kind === word, verbs, shortNames: [] };
  }),
);

/** Answers reads from a list of objects. The real cluster has its turn in test/cluster/preflight.test.ts. */
function clientOf(live, forbidden) {
  async function request({ path, query }) {
    if (path === '/version') return { body: { minor: '34' } };
    const [, namespace, plural, name] = /v1\/(?:namespaces\/([^/]+)\/)?(\w+)(?:\/(.+))?$/.exec(path);
    if (forbidden.includes(plural)) throw new ApiError(403, { message: 'forbidden' });
    const { kind } = TYPES.find((type) => type.plural === plural);
    const labels = query?.labelSelector?.split(',') ?? [];
    const items = live
      .filter((one) => one.kind === kind && (!namespace || one.metadata.namespace === namespace))
      .filter(({ metadata }) => labels.every((label) => formatLabels(metadata.labels ?? {}).includes(label)));
    const body = name ? items.find(({ metadata }) => metadata.name === name) : { items };
    if (!body) throw new ApiError(404, { details: { name } });
    return { body };
  }
  return { request, now: Date.now, discover: async () => new ServedTypes(TYPES, []) };
}

export const unplaced = (apiVersion, kind, name, { metadata, ...rest } = {}) =>
  object(apiVersion, kind, name, { ...rest, metadata: { namespace: undefined, ...metadata } });

export const workload = (pod = {}, { kind = 'Deployment', name = 'web', container, status, ...spec } = {}) =>
  object(/Job/.test(kind) ? 'batch/v1' : 'apps/v1', kind, name, {
    spec: {
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: 'app', image: 'web:1', ...container }], ...pod },
      },
      ...spec,
    },
    status,
  });

export function problemsOf(source, live = [], { forbidden = [], overrides = [] } = {}) {
  const client = clientOf([...live, unplaced('v1', 'Namespace', 'shop'), node('worker')], forbidden);
  const settings = { ...DEFAULT_SETTINGS, overrides };
  return findProblems(client, [source].flat(), { rules: new RuleBook(), settings, namespace: 'shop' });
}

/** `fails: MESSAGE` or `warns: MESSAGE` for each problem, one to a line. */
export async function outcome(...args) {
  const { problems } = await problemsOf(...args);
  return problems.map(({ doubt, message }) => `${doubt === undefined ? 'fails' : 'warns'}: ${message}`).join('\n');
}

export const PASSES = /^$/;
export const fails = (words) => new RegExp(`^fails: .*${words}.*$`);
export const warns = (words) => new RegExp(`^warns: .*${words}.*$`);
