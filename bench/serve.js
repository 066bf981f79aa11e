// How soon a change shows in the API of `verdict serve`, and what that costs. BENCH_SECONDS=600 shows memory over time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { COMMAND } from './measuring.js';
import { BusyCluster } from './serve/busy-cluster.js';

const CHANGES_PER_SECOND = 200;
const UPDATES = 500;
const SCRAPE_EVERY = 15_000;

const textAt = async (url) => (await fetch(url)).text();

async function scrape(url) {
  const text = await textAt(`${url}metrics`);
  const value = (name) => Number(new RegExp(`^${name} (.+)`, 'm').exec(text)[1]);
  return {
    at: performance.now(),
    megabytes: value('process_resident_memory_bytes') / 1e6,
    cpu: value('process_cpu_seconds_total'),
  };
}

/** Changes one workload after another, while a stream is read, a report is asked for and metrics are scraped. */
async function load(cluster, url, seconds) {
  const awaited = new Map();
  const delays = [];
  const [stream] = await once(get(`${url}api/v1/changes`), 'response');
  await new Promise((synced) => {
    createInterface(stream)
      .on('error', synced)
      .on('line', (line) => {
        if (line === 'event: synced') synced();
        for (const { kind, name, status } of line.startsWith('data: [{') ? JSON.parse(line.slice(6)) : []) {
          const key = `${name} ${status}`;
          if (kind !== 'Deployment' || !awaited.has(key)) continue;
          delays.push(performance.now() - awaited.get(key));
          awaited.delete(key);
        }
      });
  });
  const scrapes = [scrape(url)];
  await scrapes[0];
  const timers = [
    setInterval(() => scrapes.push(scrape(url)), SCRAPE_EVERY),
    setInterval(() => textAt(`${url}api/v1/report?status=Progressing&limit=100`), 1000),
  ];
  const started = performance.now();
  const changes = seconds * CHANGES_PER_SECOND;
  for (let made = 0; made < changes; made += 1) {
    const early = started + (made * 1000) / CHANGES_PER_SECOND - performance.now();
    if (early > 0) await sleep(early);
    const index = made % cluster.workloads;
    const sent = performance.now();
    awaited.set(`app-${index} ${cluster.change(index)}`, sent);
  }
  timers.forEach(clearInterval);
  await sleep(1000);
  stream.destroy();
  return {
    delays: delays.sort((a, b) => a - b),
    unseen: changes - delays.length,
    scrapes: await Promise.all([...scrapes, scrape(url)]),
  };
}

function peaksByMinute(samples) {
  const size = 60_000 / SCRAPE_EVERY;
  const minutes = Math.floor(samples.length / size);
  return Array.from({ length: minutes }, (_, minute) =>
    Math.max(...samples.slice(minute * size, (minute + 1) * size + 1)),
  );
}

/** Runs `work` with the address of a server that has listed the cluster, and the seconds that this took. */
async function withServer(cluster, flags, work) {
  const folder = mkdtempSync(join(tmpdir(), 'verdict-bench-'));
  const kubeconfig = {
    'current-context': 'mock',
    contexts: [{ name: 'mock', context: { cluster: 'mock' } }],
    clusters: [{ name: 'mock', cluster: { server: await cluster.start() } }],
  };
  writeFileSync(join(folder, 'config'), JSON.stringify(kubeconfig));
  const started = performance.now();
  const args = [COMMAND, 'serve', '-A', '--port', '0', '--kubeconfig', join(folder, 'config'), ...flags];
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    const [url] = /http\S+/.exec((await once(server.stdout, 'data'))[0]);
    while ((await textAt(`${url}readyz`)) !== 'ok\n') await sleep(50);
    return await work(url, (performance.now() - started) / 1000);
  } finally {
    server.kill();
    cluster.close();
    rmSync(folder, { recursive: true });
  }
}

function measure(pods, seconds) {
  const cluster = new BusyCluster(pods);
  return withServer(cluster, [], async (url, ready) => {
    const { delays, unseen, scrapes } = await load(cluster, url, seconds);
    const [first, last] = [scrapes[0], scrapes.at(-1)];
    const delayAt = (share) => `${delays[Math.floor(delays.length * share)].toFixed(1)} ms`;
    const memory = scrapes.map(({ megabytes }) => Math.round(megabytes));
    return {
      Pods: pods.toLocaleString('en'),
      Ready: `${ready.toFixed(1)} s`,
      Median: delayAt(0.5),
      '99th percentile': delayAt(0.99),
      'Not seen': unseen,
      Cores: ((last.cpu - first.cpu) / ((last.at - first.at) / 1000)).toFixed(2),
      'Most memory': `${Math.max(...memory)} MB`,
      'Most in each minute': peaksByMinute(memory).join(' '),
      'Load average': loadavg()[0].toFixed(1),
    };
  });
}

/** Changes one pod at a time in one large namespace, so that no work is shared between changes. Alerts are on. */
async function measureUpdate(strays) {
  const cluster = new BusyCluster(2000, { replicas: 1, namespaces: 1, strays });
  const alertmanager = createServer((request, response) => request.resume().on('end', () => response.end('[]')));
  await once(alertmanager.listen(0, '127.0.0.1'), 'listening');
  const flags = ['--alertmanager', `http://127.0.0.1:${alertmanager.address().port}`];
  return withServer(cluster, flags, async (url) => {
    const [stream] = await once(get(`${url}api/v1/changes`), 'response');
    const lines = createInterface(stream.on('error', () => {}))[Symbol.asyncIterator]();
    const until = async (text) => {
      while (!(await lines.next()).value.includes(text));
    };
    await until('event: synced');
    const update = async (from) => {
      for (let index = from; index < from + UPDATES; index += 1) {
        cluster.change(index);
        await until(`"kind":"Deployment","namespace":"team-0","name":"app-${index}"`);
      }
    };
    // The first round warms the code up. Reading the CPU costs a scrape, which is measured and taken off.
    await update(0);
    await scrape(url);
    const [idle, before] = [await scrape(url), await scrape(url)];
    await update(UPDATES);
    const seconds = (await scrape(url)).cpu - before.cpu - (before.cpu - idle.cpu);
    return { 'Services with no pod': strays, 'CPU for an update': `${((seconds * 1000) / UPDATES).toFixed(1)} ms` };
  }).finally(() => alertmanager.close());
}

function printTable(rows) {
  const titles = Object.keys(rows[0]);
  for (const cells of [titles, titles.map(() => '---'), ...rows.map(Object.values)])
    console.log(`| ${cells.join(' | ')} |`);
}

async function runUpdates() {
  printTable([await measureUpdate(0), await measureUpdate(50)]);
}

export async function run() {
  // The small cluster is the baseline: a change should cost the same in both.
  printTable([await measure(1500, 20), await measure(15_000, Number(process.env.BENCH_SECONDS ?? 60))]);
  console.log();
  await runUpdates();
}
