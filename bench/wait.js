// Runs each deploy scenario under `verdict wait`, Helm 4, Helm 3 and kubectl, on the test cluster.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const ROOT = join(import.meta.dirname, '..');
const fixture = (name) => readFileSync(join(ROOT, 'test/fixtures/scenarios', `${name}.yaml`), 'utf8');

function start(name, args, input = '') {
  const [program, ...first] = name === 'verdict' ? [process.execPath, join(ROOT, 'dist/verdict.js')] : [name];
  const { VERDICT_TEST_KUBECONFIG: KUBECONFIG, VERDICT_TEST_TOOLS, PATH } = process.env;
  const child = spawn(program, [...first, ...args], {
    env: { ...process.env, KUBECONFIG, PATH: `${VERDICT_TEST_TOOLS}:${PATH}` },
  });
  const running = { child, output: '' };
  const printed = [];
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      running.output += text;
      printed.push({ text: String(text), at: Date.now() });
    });
  }
  child.stdin.on('error', () => {}).end(input);
  running.done = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ code, output: running.output, printed, at: Date.now() }));
  });
  return running;
}

async function succeed(name, args, input) {
  const { code, output } = await start(name, args, input).done;
  if (code !== 0) throw new Error(`${name} ${args.join(' ')}: ${output}`);
  return output;
}

const apply = (namespace, manifest) =>
  start('kubectl', ['apply', '--validate=false', '-n', namespace, '-f', '-'], manifest).done;

async function lateWebhook({ namespace, folder }) {
  const [key, cert] = ['key', 'cert'].map((name) => join(folder, name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=operator -addext'.split(' ');
  await succeed('openssl', [
    ...request,
    `subjectAltName=DNS:operator-webhook.${namespace}.svc`,
    '-keyout',
    key,
    '-out',
    cert,
  ]);
  await succeed('kubectl', ['create', 'secret', 'tls', 'operator-tls', '-n', namespace, '--key', key, '--cert', cert]);
  return fixture('webhook-late')
    .replaceAll('__NS__', namespace)
    .replace('__NODE_PREFIX__', join(process.execPath, '../..'))
    .replace('__CA__', readFileSync(cert, 'base64'));
}

async function slowDatabase({ namespace }) {
  const [deployment, service] = fixture('healthy').split('---\n');
  await apply(namespace, service.replaceAll('web', 'db'));
  const address = await succeed('kubectl', ['get', 'service/db', '-n', namespace, '-o', 'jsonpath={.spec.clusterIP}']);
  const after = (step) => deployment.replace('echo ok', `${step}; echo ok`);
  return `${after(`timeout 3 wget -q -O /dev/null http://${address} || exit 1`)}---\n${after('sleep 90').replaceAll('web', 'db')}`;
}

/** Gives the time at which a watch first prints `text`. */
function watchFor(text, kind, path, { namespace }) {
  const watch = start('kubectl', ['get', kind, '-n', namespace, '--watch', '-o', `jsonpath={${path}}{"\\n"}`]);
  return new Promise((resolve) => {
    watch.child.stdout.on('data', () => watch.output.includes(text) && resolve(Date.now()));
  }).finally(() => watch.child.kill());
}

const seconds = (milliseconds, digits = 0) => `${(milliseconds / 1000).toFixed(digits)} s`;

const failing = (title, name, cause, more) => ({ title, manifest: () => fixture(name), cause, timeout: 100, ...more });

const SCENARIOS = [
  {
    title: 'App crashes until a database that takes 90 s is up',
    manifest: slowDatabase,
    timeout: 300,
  },
  failing('Missing StorageClass', 'sts-missing-storageclass', /StorageClass standrad does not exist/, {
    workload: 'statefulset/db',
  }),
  {
    title: 'Missing StorageClass, before the deploy',
    manifest: () => fixture('sts-missing-storageclass'),
    isDryRun: true,
    isAlone: true,
    describe: ({ ended, started }) =>
      `exit ${ended.code} in ${seconds(ended.at - started, 1)}${/standrad; did you mean/.test(ended.output) ? ', with the cause' : ': false success'}`,
  },
  failing('Pod that no node could take', 'nodeselector-typo', /did you mean linux|node affinity\/selector/),
  failing('Missing Secret', 'missing-secret-env', /db-login/),
  failing('Missing key', 'missing-configmap-key', /has no key|find key/),
  failing('Crash loop', 'crash-loop', /DATABASE_URL/),
  failing('Container dies after 5 s', 'crash-after-5s', /DATABASE_URL/),
  failing('Unpullable image', 'unpullable-image', /cannot be pulled|ImagePull/),
  failing('Wrong `targetPort`', 'svc-targetport-wrong', /did you mean 8080/),
  failing('App listens on 127.0.0.1', 'bind-localhost', /loopback/),
  {
    title: 'Probe asks a wrong path',
    manifest: () => fixture('probe-path-wrong'),
    timeout: 40,
    meanwhile: (place) => watchFor('statuscode: 404', 'events', '.message', place),
    describe({ ended, meanwhile }) {
      const suspect = ended.printed.find(({ text }) => text.includes('gets 404'));
      return suspect ? `the suspect ${seconds(Math.max(0, suspect.at - meanwhile), 1)} after the event` : 'no suspect';
    },
  },
  { title: 'Crashes twice, then works', manifest: () => fixture('crash-twice'), timeout: 100 },
  {
    title: 'Secret arrives 10 s late',
    manifest: () => fixture('missing-secret-env'),
    timeout: 100,
    meanwhile: ({ namespace }) =>
      sleep(10_000).then(() => succeed('kubectl', ['create', 'secret', 'generic', 'db-login', '-n', namespace])),
  },
  {
    title: 'Webhook listens 15 s late (`--settle 0s`)',
    manifest: lateWebhook,
    workload: 'deployment/operator',
    flags: ['--settle', '0s'],
    timeout: 100,
    async describe({ namespace, ended }) {
      const next = await apply(namespace, fixture('provider'));
      let listened;
      for (let tries = 0; !listened && tries < 60; tries++) {
        listened = /^(\S+) listening/m.exec(
          await succeed('kubectl', ['logs', '-n', namespace, 'deploy/operator', '--timestamps']),
        )?.[1];
        await sleep(1000);
      }
      const lag = ended.at - Date.parse(listened);
      return `exit ${ended.code}, ${seconds(Math.abs(lag), 1)} ${lag < 0 ? 'before' : 'after'} it listens; next apply ${next.code === 0 ? 'works' : 'fails'}`;
    },
  },
  {
    title: 'Healthy, with a probe',
    // The delay lets every tool start before the pod is Ready.
    manifest: () => fixture('healthy').replace('echo ok', 'sleep 5; echo ok'),
    timeout: 100,
    isAlone: true,
    meanwhile: (place) => watchFor('True', 'pods', '.status.conditions[?(@.type=="Ready")].status', place),
    describe: ({ ended, meanwhile }) => `exit ${ended.code}, ${seconds(ended.at - meanwhile, 2)} after Ready`,
  },
];

const helm =
  (version) =>
  (_scenario, { namespace, folder, timeout }) =>
    start(`helm${version}`, ['install', 'demo', join(folder, 'chart'), '-n', namespace, '--wait', '--timeout', timeout])
      .done;

const TOOLS = {
  Verdict: async ({ flags = [] }, { namespace, file, manifest, timeout }) => {
    await apply(namespace, manifest);
    return start('verdict', ['wait', '-f', file, '-n', namespace, '--timeout', timeout, ...flags]).done;
  },
  'Helm 4 `--wait`': helm(4),
  'Helm 3 `--wait`': helm(3),
  '`kubectl rollout status`': async ({ workload = 'deployment/web' }, { namespace, manifest, timeout }) => {
    await apply(namespace, manifest);
    return start('kubectl', ['rollout', 'status', workload, '-n', namespace, '--timeout', timeout]).done;
  },
};

const helmDryRun =
  (version) =>
  (_scenario, { namespace, folder }) =>
    start(`helm${version}`, ['install', 'demo', join(folder, 'chart'), '-n', namespace, '--dry-run=server']).done;

/** What each tool can say without deploying. */
const DRY_RUNS = {
  Verdict: (_scenario, { namespace, file }) => start('verdict', ['preflight', file, '-n', namespace]).done,
  'Helm 4 `--wait`': helmDryRun(4),
  'Helm 3 `--wait`': helmDryRun(3),
  '`kubectl rollout status`': (_scenario, { namespace, file }) =>
    start('kubectl', ['apply', '--dry-run=server', '-f', file, '-n', namespace]).done,
};

async function measure(scenario, deploy) {
  const namespace = `bench-${randomBytes(3).toString('hex')}`;
  const folder = mkdtempSync(join(tmpdir(), 'bench-wait-'));
  await succeed('kubectl', ['create', 'namespace', namespace]);
  try {
    const manifest = await scenario.manifest({ namespace, folder });
    const file = join(folder, 'chart/templates/all.yaml');
    mkdirSync(join(folder, 'chart/templates'), { recursive: true });
    writeFileSync(join(folder, 'chart/Chart.yaml'), 'apiVersion: v2\nname: demo\nversion: 1.0.0\n');
    writeFileSync(file, manifest);
    const started = Date.now();
    const [meanwhile, ended] = await Promise.all([
      scenario.meanwhile?.({ namespace }),
      deploy(scenario, { namespace, folder, file, manifest, timeout: `${scenario.timeout}s` }),
    ]);
    if (scenario.describe) return await scenario.describe({ namespace, started, ended, meanwhile });
    const took = `exit ${ended.code} in ${seconds(ended.at - started)}`;
    if (!scenario.cause) return took;
    return ended.code === 0
      ? `${took}: false success`
      : `${took}, ${scenario.cause.test(ended.output) ? 'with the' : 'no'} cause`;
  } finally {
    await succeed('kubectl', [
      'delete',
      '--ignore-not-found',
      '--wait=false',
      `namespace/${namespace}`,
      `validatingwebhookconfiguration/operator-${namespace}`,
    ]);
    rmSync(folder, { recursive: true });
  }
}

/** `only` picks cells by their tool and scenario, as in `/Verdict|Healthy/`. */
export async function run(only = /./) {
  await apply('default', fixture('cluster-prereqs'));
  const rows = new Map(SCENARIOS.map((scenario) => [scenario, []]));
  for (const [tool, deploy] of Object.entries(TOOLS)) {
    const fill = async (scenario, delay) => {
      const isWanted = only.test(`${tool} ${scenario.title}`);
      rows
        .get(scenario)
        .push(
          isWanted
            ? await sleep(delay).then(() => measure(scenario, scenario.isDryRun ? DRY_RUNS[tool] : deploy))
            : 'not run',
        );
    };
    for (const scenario of SCENARIOS.filter(({ isAlone }) => isAlone)) await fill(scenario, 0);
    // The rest mostly wait, so they overlap. They start apart, so that start-up does not load the kubelet.
    await Promise.all(
      SCENARIOS.filter(({ isAlone }) => !isAlone).map((scenario, index) => fill(scenario, index * 5000)),
    );
  }
  console.log(`| Scenario | ${Object.keys(TOOLS).join(' | ')} |\n|---|---|---|---|---|`);
  for (const [{ title }, cells] of rows) console.log(`| ${title} | ${cells.join(' | ')} |`);
}
