// How soon a change shows in the API of `verdict serve`, and what that costs. BENCH_SECONDS=600 shows memory over time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { COMMAND } from './measuring.js';
import { BusyCluster } from './serve/busy-cluster.js';

const CHANGES_PER_SECOND = 200;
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

async function measure(pods, seconds) {
  const cluster = new BusyCluster(pods);
  const folder = mkdtempSync(join(tmpdir(), 'verdict-bench-'));
  const kubeconfig = {
    'current-context': 'mock',
    contexts: [{ name: 'mock', context: { cluster: 'mock' } }],
    clusters: [{ name: 'mock', cluster: { server: await cluster.start() } }],
  };
  writeFileSync(join(folder, 'config'), JSON.stringify(kubeconfig));
  const started = performance.now();
  const args = [COMMAND, 'serve', '-A', '--port', '0', '--kubeconfig', join(folder, 'config')];
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    const [url] = /http\S+/.exec((await once(server.stdout, 'data'))[0]);
    while ((await textAt(`${url}readyz`)) !== 'ok\n') await sleep(50);
    const ready = (performance.now() - started) / 1000;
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
  } finally {
    server.kill();
    cluster.close();
    rmSync(folder, { recursive: true });
  }
}

export async function run() {
  // The small cluster is the baseline: a change should cost the same in both.
  const rows = [await measure(1500, 20), await measure(15_000, Number(process.env.BENCH_SECONDS ?? 60))];
  const titles = Object.keys(rows[0]);
  for (const cells of [titles, titles.map(() => '---'), ...rows.map(Object.values)])
    console.log(`| ${cells.join(' | ')} |`);
}
