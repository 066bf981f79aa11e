import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import { IMAGE } from '../../support/cluster.ts';

export const SERVE = 'echo ok > /tmp/index.html; exec httpd -f -p 8080 -h /tmp';
/** With the default timeout, a stall of three seconds would make a Ready pod unready. */
export const PROBE = { readinessProbe: { httpGet: { path: '/', port: 8080 }, periodSeconds: 1, timeoutSeconds: 10 } };

export const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

export const podSpec = (script, container = {}, more = {}) => ({
  terminationGracePeriodSeconds: 1,
  containers: [{ name: 'app', image: IMAGE, command: ['sh', '-c', script], ...container }],
  ...more,
});

export const deployment = (name, spec = podSpec(SERVE, PROBE), more = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: { selector: { matchLabels: { app: name } }, template: { metadata: { labels: { app: name } }, spec }, ...more },
});

export const service = (name, port = 8080, targetPort = port) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ port, targetPort }] },
});

export const job = (name, script, more = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name },
  spec: { backoffLimit: 0, template: { spec: podSpec(script, {}, { restartPolicy: 'Never' }) }, ...more },
});

/** A CronJob's schedule that is months away, whenever the tests run. */
export const NOT_DUE = `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;

export const configMap = (name, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
});

/** Becomes ready, or does `then`, when `release` is called for it. */
export const held = (then = SERVE) => `until [ -e /tmp/go ]; do sleep 0.2; done; ${then}`;

/** Retries until `attempt` neither throws nor gives false. `expect.poll` loses track of concurrent tests. */
export const until = (attempt, interval = 200) =>
  vi.waitFor(async () => expect(await attempt(), String(attempt)).toBeTruthy(), { timeout: 180_000, interval });

export const release = (space, name) =>
  until(() => space.kubectl(['exec', `deploy/${name}`, '--', 'touch', '/tmp/go']).then(() => true), 1000);

/** Waits until a running command has printed this, and checks that it is still running. */
export async function says({ output, child }, text) {
  await until(() => child.exitCode !== null || (output.stderr + output.stdout).includes(text));
  expect(child.exitCode, output.stderr + output.stdout).toBe(null);
}

/** Gives a command the time to end wrongly. A short `--timeout` would also cut a slow first contact short. */
export async function keepsWaiting({ output, child }) {
  await sleep(4000);
  expect(child.exitCode, output.stderr + output.stdout).toBe(null);
}

/** Checks that a wait passes, and not before the only pod has been up for the default settle time. */
export async function passesOnceSettled(space, waiting) {
  await exits(waiting, 0);
  const ended = Date.now();
  const [{ status }] = (await space.get('pods')).items;
  expect(ended - Date.parse(status.containerStatuses[0].state.running.startedAt)).toBeGreaterThan(10_000);
}

/** A busy kubelet may not give a log in time, and then the command has to say so. */
export const logLine = (text) => new RegExp(`Log: ${text}|Could not read pod logs: it took too long`);

/** Checks the exit code, showing the output if it is another, and gives the result. */
export async function exits(running, code) {
  const result = await (running.done ?? running);
  expect(result.code, result.stderr + result.stdout).toBe(code);
  return result;
}

export const reportIn = ({ stdout }) => JSON.parse(stdout);

/** Checks the target until its first cause has these fields, and gives that cause. */
export const diagnosed = (space, target, fields) =>
  vi.waitFor(
    async () => {
      const [first] = reportIn(await space.verdict(['check', target, '-o', 'json'])).causes;
      expect(first).toMatchObject(fields);
      return first;
    },
    { timeout: 120_000, interval: 1500 },
  );

/** Runs the kubectl command of a fix, split into words by a real shell. */
export function runFix(space, { command }) {
  const words = execFileSync('sh', ['-c', `printf '%s\\n' ${command}`], { encoding: 'utf8' });
  return space.kubectl(words.trimEnd().split('\n').slice(1));
}

/** Gives a user these rules in the namespace, and returns the flags that act as that user. */
export async function grant(space, user, rules) {
  const apiVersion = 'rbac.authorization.k8s.io/v1';
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: user };
  await space.apply(
    list(
      { apiVersion, kind: 'Role', metadata: { name: user }, rules },
      { apiVersion, kind: 'RoleBinding', metadata: { name: user }, roleRef, subjects: [{ kind: 'User', name: user }] },
    ),
  );
  return ['--as', user];
}
