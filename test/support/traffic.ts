// Real traffic in the test cluster: a pod to send requests from, and Traefik.
import { IMAGE, tool } from './cluster.ts';

const list = (items) => ({ apiVersion: 'v1', kind: 'List', items });
const RBAC = 'rbac.authorization.k8s.io';

/**
 * Starts a pod in the namespace. The function that it gives sends one GET from there, and gives the HTTP status,
 * or `refused`, `unresolved` or `timeout`.
 */
export async function startClient(space) {
  const containers = [{ name: 'main', image: IMAGE, command: ['sleep', '86400'] }];
  const spec = { terminationGracePeriodSeconds: 0, containers };
  await space.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'client' }, spec });
  await space.kubectl(['wait', '--for=condition=Ready', 'pod/client', '--timeout=180s']);
  return async (url, host) => {
    // This busybox crashes on `wget -T`.
    const script = 'timeout 10 wget -S -O /dev/null "$@" 2>&1 || true';
    const headers = host ? ['--header', `Host: ${host}`] : [];
    const output = await space.kubectl(['exec', 'client', '--', 'sh', '-c', script, 'wget', ...headers, url]);
    const status = /HTTP\/1\.[01] (\d{3})/.exec(output)?.[1];
    if (status) return Number(status);
    if (output.includes('Connection refused')) return 'refused';
    return output.includes('bad address') ? 'unresolved' : 'timeout';
  };
}

function traefikDeployment(namespace, labels, args) {
  const mounts = {
    program: [tool('traefik'), '/host/traefik'],
    lib: ['/usr/lib', '/lib'],
    lib64: ['/usr/lib64', '/lib64'],
  };
  const container = {
    name: 'traefik',
    image: IMAGE,
    command: ['/host/traefik'],
    args: [
      '--global.checknewversion=false',
      '--global.sendanonymoususage=false',
      '--entrypoints.web.address=:8000',
      '--entrypoints.websecure.address=:8443',
      '--entrypoints.websecure.http.tls=true',
      '--entrypoints.traefik.address=:8080',
      '--ping=true',
      '--log.nocolor=true',
      '--providers.providersthrottleduration=100ms',
      `--providers.kubernetesingress.namespaces=${namespace}`,
      `--providers.kubernetesingress.ingressclass=${namespace}`,
      ...args,
    ],
    ports: [
      { name: 'web', containerPort: 8000 },
      { name: 'websecure', containerPort: 8443 },
    ],
    readinessProbe: { httpGet: { path: '/ping', port: 8080 }, periodSeconds: 1, timeoutSeconds: 10 },
    volumeMounts: Object.entries(mounts).map(([name, [, mountPath]]) => ({ name, mountPath, readOnly: true })),
  };
  const volumes = Object.entries(mounts).map(([name, [path]]) => ({ name, hostPath: { path } }));
  const spec = { serviceAccountName: 'traefik', terminationGracePeriodSeconds: 1, volumes, containers: [container] };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'traefik', labels },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

const TRAEFIK_RULES = [
  { apiGroups: [''], resources: ['services', 'secrets', 'configmaps', 'nodes', 'namespaces', 'pods'] },
  { apiGroups: ['discovery.k8s.io', 'networking.k8s.io', 'traefik.io', 'gateway.networking.k8s.io'], resources: ['*'] },
].map((rule) => ({ ...rule, verbs: ['get', 'list', 'watch', 'update'] }));

/**
 * Starts Deployment and Service `traefik` in the namespace, for that namespace alone, with an IngressClass that has
 * the namespace's name. It publishes no address unless `args` say so. All of it goes when the namespace does.
 */
export async function startTraefik(space, { args = [], type = 'ClusterIP' } = {}) {
  const { namespace } = space;
  const { uid } = (await space.get('namespace', namespace)).metadata;
  const metadata = {
    name: namespace,
    ownerReferences: [{ apiVersion: 'v1', kind: 'Namespace', name: namespace, uid }],
  };
  const labels = { 'app.kubernetes.io/name': 'traefik' };
  const ports = [
    { name: 'web', port: 80, targetPort: 'web' },
    { name: 'websecure', port: 443, targetPort: 'websecure' },
  ];
  await space.apply(
    list([
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'traefik' } },
      { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata, rules: TRAEFIK_RULES },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleBinding',
        metadata,
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: namespace },
        subjects: [{ kind: 'ServiceAccount', name: 'traefik', namespace }],
      },
      {
        apiVersion: 'networking.k8s.io/v1',
        kind: 'IngressClass',
        metadata,
        spec: { controller: 'traefik.io/ingress-controller' },
      },
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { name: 'traefik', labels },
        spec: { type, selector: labels, ports },
      },
      traefikDeployment(namespace, labels, args),
    ]),
  );
  await space.kubectl(['rollout', 'status', 'deployment/traefik', '--timeout=180s']);
}
