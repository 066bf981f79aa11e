import type { Pod } from '../../../graph/kinds/pods.ts';
import { latest, SECOND, timeOf } from '../../../model/time.ts';
import { at, numberAt } from '../../../model/untrusted.ts';
import { listing } from '../../../model/wording.ts';
import type { Finding } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { type Container, lastStep } from './containers.ts';

/** Injected beside the work by meshes and agents, and never ending by themselves. */
export const INJECTED = [
  'istio-proxy',
  'linkerd-proxy',
  'envoy',
  'envoy-sidecar',
  'consul-dataplane',
  'kuma-sidecar',
  'daprd',
  'vault-agent',
  'cloud-sql-proxy',
  'cloudsql-proxy',
];

/** Reads a task whose containers have all started. */
export function readRunningTask(pod: Pod, containers: readonly Container[], context: Context): Finding {
  const main = containers.filter(({ role }) => role === 'main');
  const running = main.filter(({ status }) => status.state?.running).map(({ name }) => name);
  const ended = main.flatMap(({ status }) => status.state?.terminated ?? []);
  if (ended.length > 0 && running.length > 0 && running.every((name) => INJECTED.includes(name))) {
    return {
      state: 'blocked',
      reason: 'SidecarKeepsTaskAlive',
      message: `Its work has ended, but sidecar ${listing(running)} keeps it running`,
      since: latest(ended.map(({ finishedAt }) => timeOf(finishedAt))),
      fix: editFix(
        'Run the sidecar as an init container with restartPolicy Always, or switch its injection off,',
        pod,
        context,
      ),
    };
  }
  const finding: Finding = {
    state: 'running',
    reason: 'Running',
    message: 'Is a task, and still running',
    since: lastStep(pod),
  };
  for (const { body } of [pod, ...context.owners()]) {
    const seconds = numberAt(body, 'spec', 'activeDeadlineSeconds');
    const since = timeOf(at(body, 'status', 'startTime'));
    if (seconds !== undefined && since !== undefined) return { ...finding, since, budget: seconds * SECOND };
  }
  return finding;
}
