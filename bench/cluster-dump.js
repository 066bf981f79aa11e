// A made-up cluster: workloads of a Deployment, a ReplicaSet, a Service and ten pods, copied from real ones and spread
// over ten namespaces. Every hundredth workload is in a crash loop.
import { closeSync, openSync, readFileSync, writeSync } from 'node:fs';

export const DUMP_TIME = '2026-12-25T04:31:00Z';

const REPLICAS = 10;
const NAMESPACES = 10;
export const templates = JSON.parse(readFileSync(new URL('dump-templates.json', import.meta.url), 'utf8'));

function scaled(object) {
  object.spec.replicas = REPLICAS;
  for (const [key, value] of Object.entries(object.status))
    if (/replicas$/i.test(key) && value) object.status[key] = REPLICAS;
  return object;
}

export function workload(index) {
  const app = `app-${index}`;
  const copy = (template, name, owner) => {
    const object = JSON.parse(JSON.stringify(template).replaceAll('"app":"web"', `"app":"${app}"`));
    Object.assign(object.metadata, {
      name,
      namespace: `team-${Math.floor(index / 7) % NAMESPACES}`,
      uid: `${object.kind}-${name}`,
    });
    if (owner)
      Object.assign(object.metadata.ownerReferences[0], { name: owner.metadata.name, uid: owner.metadata.uid });
    return object;
  };
  const { Deployment, ReplicaSet, Pod } = index % 100 === 0 ? templates.broken : templates.healthy;
  const deployment = scaled(copy(Deployment, app));
  const replicaSet = scaled(copy(ReplicaSet, `${app}-rs`, deployment));
  const pods = Array.from({ length: REPLICAS }, (_, number) => copy(Pod, `${app}-rs-${number}`, replicaSet));
  return [deployment, replicaSet, copy(templates.Service, app), ...pods];
}

export function writeClusterDump(path, pods) {
  const file = openSync(path, 'w');
  for (let index = 0; index < pods / REPLICAS; index += 1) {
    const items = workload(index).map((object) => JSON.stringify(object));
    writeSync(file, (index === 0 ? '{"apiVersion":"v1","items":[\n' : ',\n') + items.join(',\n'));
  }
  writeSync(file, '\n],"kind":"List","metadata":{}}\n');
  closeSync(file);
}
