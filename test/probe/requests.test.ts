import { expect, test } from 'vitest';
import { ServedTypes } from '../../src/kube/served-types.ts';
import { requestsReaching } from '../../src/probe/requests.ts';

const type = (group, kind, plural) => ({
  ...{ apiVersion: `${group}/v1`, group, version: 'v1', kind, plural, singular: kind.toLowerCase() },
  ...{ shortNames: [], categories: [], namespaced: false, verbs: ['list', 'watch', 'create'] },
});
const served = new ServedTypes(
  [type('lab.example', 'Project', 'projects'), type('apiregistration.k8s.io', 'APIService', 'apiservices')],
  [],
);
const webhook = {
  rules: [{ apiGroups: ['lab.example'], apiVersions: ['*'], operations: ['CREATE'], resources: ['*'] }],
};

test.each([
  ['by the API server', [{ metadata: { name: 'v1.lab.example' }, spec: {} }], true],
  ['by an aggregated API', [{ metadata: { name: 'v1.lab.example' }, spec: { service: { name: 'api' } } }], false],
  ['by who knows what', [], false],
])('a kind that is served %s gets a dry run only if that is safe', async (_, items, isSent) => {
  const client = { request: async () => ({ body: { metadata: {}, items } }) };
  const { done } = await requestsReaching({ client, served, namespaces: [] }, webhook).next();
  expect(!done).toBe(isSent);
});
