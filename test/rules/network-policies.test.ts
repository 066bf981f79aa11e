import { expect, test } from 'vitest';
import { resourceOf } from '../../src/graph/resource-of.ts';
import { allows } from '../../src/rules/network-policies/evaluate.ts';
import { parseYaml } from '../../src/syntax/yaml.ts';
import { object } from '../support/objects.ts';

const DB = { namespace: 'shop', labels: { app: 'db' }, ports: [{ name: 'sql', number: 5432, protocol: 'TCP' }] };
const WEB = { namespace: 'shop', labels: { app: 'web' }, ports: [{ name: 'sql', number: 1, protocol: 'TCP' }] };
const FAR = { namespace: 'jobs', labels: { app: 'web' } };
const port = { number: 5432, protocol: 'TCP' };

const policies = (text) =>
  parseYaml(text, 'test').map((spec) => resourceOf(object('networking.k8s.io/v1', 'NetworkPolicy', 'p', { spec })));

test.each([
  ['podSelector: {matchLabels: {app: other}}', WEB, 'yes'],
  ['podSelector: {}', WEB, 'no'],
  ['{podSelector: {}, policyTypes: [Egress]}', WEB, 'yes'],
  ['{podSelector: {}, egress: [{}]}', WEB, 'no'],
  ['ingress: []', WEB, 'no'],
  ['ingress: [{}]', FAR, 'yes'],
  ['ingress: [{from: [], ports: []}]', FAR, 'yes'],
  ['ingress: []\n---\ningress: [{}]', WEB, 'yes'],
  ['ingress: [{from: [{podSelector: {}}]}]', WEB, 'yes'],
  ['ingress: [{from: [{podSelector: {}}]}]', FAR, 'no'],
  ['ingress: [{from: [{namespaceSelector: {}}]}]', FAR, 'yes'],
  ['ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {app: x}}}]}]', FAR, 'no'],
  ['ingress: [{from: [{namespaceSelector: {}}, {podSelector: {matchLabels: {app: x}}}]}]', FAR, 'yes'],
  ['ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: jobs}}}]}]', FAR, 'yes'],
  ['ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: jobs}}}]}]', WEB, 'no'],
  ['ingress: [{from: [{namespaceSelector: {matchLabels: {team: a}}}]}]', FAR, 'maybe'],
  ['ingress: [{from: [{namespaceSelector: {matchLabels: {team: a}}}]}]', { ...FAR, namespaceLabels: {} }, 'no'],
  ['ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]', WEB, 'maybe'],
  ['ingress: [{from: [{podSelector: {}}]}]', 'outside', 'no'],
  ['ingress: [{ports: [{port: 5432}]}]', WEB, 'yes'],
  ['ingress: [{ports: [{port: 5432, protocol: UDP}]}]', WEB, 'no'],
  ['ingress: [{ports: [{protocol: TCP}]}]', WEB, 'yes'],
  ['ingress: [{ports: [{port: 5000, endPort: 5432}]}]', WEB, 'yes'],
  ['ingress: [{ports: [{port: 5000, endPort: 5431}]}]', WEB, 'no'],
  ['ingress: [{ports: [{port: sql}]}]', WEB, 'yes'],
  ['ingress: [{ports: [{port: http}]}]', WEB, 'no'],
  ['ingress: [{ports: [{port: 80}]}, {from: [{podSelector: {matchLabels: {app: x}}}]}]', WEB, 'no'],
])('into db, under %s, from %j: %s', (text, other, wanted) => {
  expect(allows(policies(text), { pod: DB, direction: 'Ingress', other, port })).toBe(wanted);
});

test.each([
  ['egress: []', 'yes'],
  ['policyTypes: [Egress]', 'no'],
  ['egress: [{ports: [{port: sql}]}]', 'yes'],
  ['egress: [{to: [{podSelector: {matchLabels: {app: web}}}]}]', 'no'],
])('out of web to db, under %s: %s', (text, wanted) => {
  expect(allows(policies(text), { pod: WEB, direction: 'Egress', other: DB, port })).toBe(wanted);
});
