// Compares our NetworkPolicy evaluator with the expected results of https://github.com/np-guard/netpol-analyzer.
// Usage: npx esbuild --bundle --platform=node scripts/compare-network-policies.js | node - CHECKOUT
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { resourceOf } from '../src/graph/resource-of.ts';
import { unwrapList } from '../src/objects/lists.ts';
import { containersOf, podTemplateOf } from '../src/objects/pod-template.ts';
import { allows } from '../src/rules/network-policies/evaluate.ts';
import { parseYaml } from '../src/syntax/yaml.ts';

const SUFFIX = '_connlist_output.txt';
/** Kinds that change the answer and that Verdict does not evaluate. */
const BEYOND_THE_SPEC =
  /AdminNetworkPolicy|UserDefinedNetwork|NetworkAttachmentDefinition|MultiNetworkPolicy|VirtualMachine/;

function objectsIn(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => /\.(ya?ml|json)$/.test(name));
  const objects = files.flatMap((name) =>
    parseYaml(readFileSync(join(folder, name), 'utf8'), name).flatMap(unwrapList),
  );
  return objects
    .filter((object) => object?.metadata)
    .map((object) => ({
      ...object,
      metadata: { ...object.metadata, namespace: object.metadata.namespace || 'default' },
    }));
}

/** By the names that the analyzer gives them: a pod goes by its owner. */
function endpointsIn(objects) {
  const namespaces = new Map(
    objects.filter(({ kind }) => kind === 'Namespace').map(({ metadata }) => [metadata.name, metadata.labels]),
  );
  const endpoints = new Map();
  for (const object of objects.filter(podTemplateOf)) {
    const { namespace, ownerReferences } = object.metadata;
    const owner =
      object.kind === 'Pod' && ownerReferences?.find(({ controller, kind }) => controller && kind !== 'Node');
    const template = podTemplateOf(object);
    const ports = containersOf(template)
      .flatMap((container) => container.ports ?? [])
      .map(({ name, containerPort, protocol = 'TCP' }) => ({ name, number: containerPort, protocol }));
    endpoints.set(`${namespace}/${owner?.name ?? object.metadata.name}[${owner?.kind ?? object.kind}]`, {
      namespace,
      namespaceLabels: namespaces.get(namespace) ?? {},
      labels: template.metadata?.labels ?? {},
      ports,
    });
  }
  return endpoints;
}

/** `TCP 80,8000-8090,UDP 53`. */
function isListed(connections = '', { protocol, number }) {
  if (connections === 'All Connections') return true;
  let current;
  return connections.split(',').some((part) => {
    const [, named, from, to = from] = /^(?:([A-Z]+) )?(\d+)(?:-(\d+))?$/.exec(part.trim()) ?? [];
    current = named ?? current;
    return current === protocol && number >= Number(from) && number <= Number(to);
  });
}

/** Every port that a policy or a result names, and its neighbours. */
function portsToTry(policies, results) {
  const named =
    `${JSON.stringify(policies.map(({ body }) => body))} ${[...results.values()]}`.match(/\b\d{1,5}\b/g) ?? [];
  const numbers = [...new Set([80, ...named].flatMap((text) => [-1, 0, 1].map((step) => Number(text) + step)))];
  return numbers
    .filter((number) => number > 0 && number < 65536)
    .flatMap((number) => ['TCP', 'UDP', 'SCTP'].map((protocol) => ({ number, protocol })));
}

function outcomeOf(policies, { client, server, port }, expected) {
  const out = allows(policies, { pod: client, direction: 'Egress', other: server, port });
  const into = allows(policies, { pod: server, direction: 'Ingress', other: client, port });
  const ours = ['no', 'maybe', 'yes'].find((answer) => out === answer || into === answer);
  if (ours === 'maybe') return 'undecided';
  return (ours === 'yes') === isListed(expected, port) ? `agree (${ours})` : 'disagree';
}

function compare(name, objects, expected, totals) {
  const policies = objects.filter(({ kind }) => kind === 'NetworkPolicy').map((object) => resourceOf(object));
  const results = new Map(expected.split('\n').map((line) => line.split(' : ')));
  const endpoints = [...endpointsIn(objects)];
  const ports = portsToTry(policies, results);
  for (const [from, client] of endpoints) {
    for (const [to, server] of endpoints.filter(([other]) => other !== from)) {
      for (const port of ports) {
        const outcome = outcomeOf(policies, { client, server, port }, results.get(`${from} => ${to}`));
        totals[outcome] = (totals[outcome] ?? 0) + 1;
        if (outcome === 'disagree' && totals.disagree <= 20) console.log(name, from, to, port);
      }
    }
  }
}

const [checkout] = process.argv.slice(2);
const outputs = join(checkout, 'test_outputs/connlist');
const totals = { cases: 0, disagree: 0 };
for (const file of readdirSync(outputs).filter((name) => name.endsWith(SUFFIX))) {
  const name = file.slice(0, -SUFFIX.length);
  const folder = join(checkout, 'tests', name);
  const objects = existsSync(folder) ? objectsIn(folder) : [];
  if (!objects.some(({ kind }) => kind === 'NetworkPolicy') || objects.some(({ kind }) => BEYOND_THE_SPEC.test(kind)))
    continue;
  totals.cases += 1;
  compare(name, objects, readFileSync(join(outputs, file), 'utf8'), totals);
}
console.log(totals);
process.exitCode = totals.disagree > 0 || totals.cases === 0 ? 1 : 0;
