// A mock API server with many workloads, made from the objects that a real cluster held for one.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import yaml from 'js-yaml';

const SAMPLE = new URL('../../test/fixtures/cases/captured/healthy-deployment/objects.yaml', import.meta.url);
const KINDS = { v1: ['Pod', 'Service', 'Event'], 'apps/v1': ['Deployment', 'ReplicaSet'] };
const pluralOf = (kind) => `${kind.toLowerCase()}s`;

function discoveryAt(path) {
  if (path === '/api') return { kind: 'APIVersions', versions: ['v1'] };
  if (path === '/apis') return { kind: 'APIGroupList', groups: [{ versions: [{ groupVersion: 'apps/v1' }] }] };
  const kinds = KINDS[path.replace(/^\/apis?\//, '')];
  const resources = kinds?.map((kind) => ({ kind, name: pluralOf(kind), namespaced: true, verbs: ['list', 'watch'] }));
  return resources && { kind: 'APIResourceList', resources };
}

export class BusyCluster {
  #templates = yaml.load(readFileSync(SAMPLE, 'utf8'), { schema: yaml.CORE_SCHEMA }).items;
  /** By plural: the JSON of the objects as first listed, the recent changes, and the open watches. */
  #stores = new Map(
    Object.values(KINDS)
      .flat()
      .map((kind) => [pluralOf(kind), { items: [], recent: [], watches: new Set() }]),
  );
  #version = 1;
  #server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
    this.#answer(new URL(request.url, 'http://mock'), response),
  );
  /** For each workload, how often it has been changed. */
  #turns;

  #replicas;
  #namespaces;

  /** `strays` is how many further Services match no pod. */
  constructor(pods, { replicas = 10, namespaces = 50, strays = 0 } = {}) {
    [this.#replicas, this.#namespaces] = [replicas, namespaces];
    this.#turns = new Array(pods / replicas).fill(0);
    for (const index of this.#turns.keys()) {
      const owned = Array.from({ length: this.#replicas }, (_, pod) => this.#make('Pod', index, `-${pod}`));
      for (const object of [
        ...['Deployment', 'ReplicaSet', 'Service'].map((kind) => this.#make(kind, index)),
        ...owned,
      ])
        this.#stores.get(pluralOf(object.kind)).items.push(JSON.stringify(object));
    }
    for (let stray = 0; stray < strays; stray += 1)
      this.#stores.get('services').items.push(JSON.stringify(this.#make('Service', this.workloads + stray)));
  }

  get workloads() {
    return this.#turns.length;
  }

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  /** By turns, a pod stops being ready, and is replaced by one with a new name. Gives the Deployment's status then. */
  change(index) {
    const turn = this.#turns[index]++;
    const pod = this.#make('Pod', index, `-${turn >> 1}`);
    const event = this.#make('Event', index, `-${turn >> 1}`);
    Object.assign(event.involvedObject, { kind: 'Pod', ...pod.metadata });
    if (turn % 2 === 1) {
      this.#announce('ADDED', this.#make('Pod', index, `-${(turn >> 1) + this.#replicas}`));
      for (const gone of [pod, event]) this.#announce('DELETED', gone);
      return 'Healthy';
    }
    for (const condition of pod.status.conditions.filter(({ type }) => ['Ready', 'ContainersReady'].includes(type)))
      Object.assign(condition, { status: 'False', lastTransitionTime: new Date().toISOString() });
    pod.status.containerStatuses[0].ready = false;
    this.#announce('MODIFIED', pod);
    this.#announce('ADDED', event);
    return 'Progressing';
  }

  #make(kind, index, suffix = '') {
    const name = `app-${index}`;
    const template = JSON.stringify(this.#templates.find((object) => object.kind === kind));
    const object = JSON.parse(
      template.replaceAll('"app":"web"', `"app":"${name}"`).replace(/(replicas":)1\b/gi, `$1${this.#replicas}`),
    );
    Object.assign(object.metadata, {
      name: name + suffix,
      namespace: `team-${index % this.#namespaces}`,
      uid: kind + name + suffix,
    });
    for (const owner of object.metadata.ownerReferences ?? []) Object.assign(owner, { name, uid: owner.kind + name });
    return object;
  }

  #announce(type, object) {
    const { recent, watches } = this.#stores.get(pluralOf(object.kind));
    object.metadata.resourceVersion = String(++this.#version);
    const line = `${JSON.stringify({ type, object })}\n`;
    if (recent.push({ version: this.#version, line }) > 60_000) recent.splice(0, 20_000);
    for (const watch of watches) watch.write(line);
  }

  #answer({ pathname, searchParams }, response) {
    const store = this.#stores.get(pathname.split('/').at(-1));
    const discovery = discoveryAt(pathname);
    response.writeHead(store || discovery ? 200 : 404, { 'content-type': 'application/json' });
    if (!store) return response.end(JSON.stringify(discovery ?? { kind: 'Status', code: 404 }));
    if (searchParams.has('watch')) {
      response.flushHeaders();
      for (const { version, line } of store.recent)
        if (version > searchParams.get('resourceVersion')) response.write(line);
      store.watches.add(response);
      return setTimeout(
        () => store.watches.delete(response) && response.end(),
        searchParams.get('timeoutSeconds') * 1000,
      ).unref();
    }
    const from = Number(searchParams.get('continue'));
    const to = from + Number(searchParams.get('limit') ?? Infinity);
    const metadata = { resourceVersion: '1', continue: to < store.items.length ? String(to) : undefined };
    response.end(`{"kind":"List","metadata":${JSON.stringify(metadata)},"items":[${store.items.slice(from, to)}]}`);
  }
}
