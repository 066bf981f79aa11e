import { base64, makeCertificate } from '../../support/certificate.ts';
import { NODE_PREFIX } from '../../support/cluster.ts';
import { deployment, list, podSpec, service } from './objects.ts';

/** An admission webhook, a conversion webhook and an API server in one. It listens once `release` is called. */
const SERVER = `
const fs = require('fs');
const tls = { key: fs.readFileSync('/code/key'), cert: fs.readFileSync('/code/cert') };
const server = require('https').createServer(tls, (req, res) => {
  let body = '';
  req.on('data', (d) => (body += d)).on('end', () => {
    const send = (value, code = 200) => res.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    const groupVersion = /^\\/apis\\/([^/]+\\/v1)$/.exec(req.url)?.[1];
    if (groupVersion) return send({ kind: 'APIResourceList', apiVersion: 'v1', groupVersion, resources: [] });
    if (!body) return send({}, 404);
    const { apiVersion, kind, request } = JSON.parse(body);
    console.log(req.url.split('?')[0], request.operation, request.dryRun);
    const convertedObjects = request.objects?.map((object) => ({ ...object, apiVersion: request.desiredAPIVersion }));
    const response = { uid: request.uid, allowed: !req.url.startsWith('/deny'), convertedObjects, result: { status: 'Success' } };
    send({ apiVersion, kind, response });
  });
});
const timer = setInterval(() => fs.existsSync('/tmp/go') && (clearInterval(timer), server.listen(9443)), 100);
`;

/** Deploys the server as `name`, and gives the clientConfig for each of its paths. */
export async function deployExtension(space, name = 'operator') {
  const { cert, key } = await makeCertificate(name, `${name}.${space.namespace}.svc`);
  const mounts = { node: [NODE_PREFIX, '/host'], lib: ['/usr/lib', '/lib'], lib64: ['/usr/lib64', '/lib64'] };
  const volumes = Object.entries(mounts).map(([name, [path]]) => ({ name, hostPath: { path } }));
  const volumeMounts = Object.entries(mounts).map(([name, [, mountPath]]) => ({ name, mountPath, readOnly: true }));
  const spec = podSpec(
    'exec /host/bin/node /code/server.js',
    { volumeMounts: [...volumeMounts, { name: 'code', mountPath: '/code' }] },
    { volumes: [...volumes, { name: 'code', configMap: { name } }] },
  );
  const code = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { 'server.js': SERVER, cert, key } };
  await space.apply(list(code, deployment(name, spec), service(name, 443, 9443)));
  return (path) => ({ caBundle: base64(cert), service: { namespace: space.namespace, name, path } });
}

export const definition = (group, versions, more = {}) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `gizmos.${group}` },
  spec: { group, scope: 'Namespaced', names: { kind: 'Gizmo', plural: 'gizmos' }, versions, ...more },
});

/** A configuration whose webhooks see only this namespace. */
export const webhooks = (space, kind, entries) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: `${kind}WebhookConfiguration`,
  metadata: { name: space.namespace },
  webhooks: entries.map((entry, index) => ({
    name: `${kind.toLowerCase()}${index}.lab.example`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': space.namespace } },
    ...entry,
  })),
});

export const rule = (group, resource, operation = 'CREATE') => [
  { apiGroups: [group], apiVersions: ['*'], operations: [operation], resources: [resource] },
];
