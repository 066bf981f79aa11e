import { describeLowLimit, isTooLowToStart, lowestMemoryLimit } from '../../../fit/memory-limit.ts';
import type { Pod, Termination } from '../../../graph/kinds/pods.ts';
import { formatDuration, SECOND, timeOf } from '../../../model/time.ts';
import { count } from '../../../model/wording.ts';
import { withDnsPolicy } from '../../calls/dns.ts';
import { downCallees, leadsInCalls } from '../../calls/leads.ts';
import { describeEvent, eventsSince, withReason } from '../../events.ts';
import type { Explanation } from '../../explanation.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { type ContainerLog, logEvidence, readContainerLog } from './container-log.ts';
import { type Container, eventsOf, lengthOf, titleOf } from './containers.ts';
import { explainNotExecutable } from './file-faults.ts';
import { explainArchitecture, explainLog } from './log-faults.ts';
import { explainKill, explainWrongProbe, findProbeKill } from './probes.ts';
import { explainLoggedStart, explainStartError } from './start-errors.ts';

const EXIT_MEANINGS: Record<number, string> = {
  126: 'its command is not executable',
  127: 'its command was not found',
  137: 'it was killed',
  139: 'a segmentation fault',
  143: 'it was told to stop',
};

/** https://github.com/containerd/containerd/blob/301026e58c/internal/cri/server/helpers.go */
function neverStarted({ reason }: Termination): boolean {
  return reason === 'StartError' || reason === 'ContainerCannotRun';
}

export function describeExit(ending: Termination): string {
  const { exitCode = 0, reason } = ending;
  if (reason === 'OOMKilled') return `ran out of memory (OOMKilled, exit code ${exitCode})`;
  if (neverStarted(ending)) return `could not be started (exit code ${exitCode})`;
  const meaning = EXIT_MEANINGS[exitCode];
  return `exited with code ${exitCode}${meaning ? ` (${meaning})` : ''}`;
}

/** One ending of a container, explained. */
export interface Exit extends Omit<Explanation, 'why'> {
  /** Absent where nothing says more than the exit code. */
  why?: string;
  /** The probe that killed it. */
  kill?: ReturnType<typeof findProbeKill>;
}

/**
 * https://github.com/opencontainers/runc/blob/76d9cf5da5/libcontainer/process_linux.go
 * https://github.com/containers/crun/blob/ba38286f7d/src/libcrun/container.c
 * https://github.com/cri-o/cri-o/blob/f954a17e50/internal/config/cgmgr/cgmgr_linux.go
 */
const LOW_MEMORY =
  /memory limit (?:could be |\S{1,30} )?too low|init was OOM-killed|minimum memory limit|unable to set memory limit/i;

/** The runtime's own process must fit into the limit too. */
export function explainLowMemory(pod: Pod, said: string, context: Context): Explanation | undefined {
  const lowest = lowestMemoryLimit(pod.body.spec ?? {});
  // The kubelet makes the pod's volumes in memory no larger than its limit, so even its token may not fit.
  const fillsVolume = said.includes('no space left on device') && isTooLowToStart(lowest);
  if (!LOW_MEMORY.test(said) && !fillsVolume) return undefined;
  return {
    diagnosis: 'MemoryLimitTooLow',
    why: describeLowLimit(lowest),
    fix: editFix('Raise the memory limit', pod, context),
  };
}

function explainOutOfMemory(pod: Pod, { name, spec }: Container, context: Context): Exit {
  const limit = spec.resources?.limits?.memory;
  const podLimit = limit === undefined ? pod.body.spec?.resources?.limits?.memory : undefined;
  if (podLimit)
    return { fix: editFix(`Raise the pod's memory limit in spec.resources above ${podLimit}`, pod, context) };
  return {
    fix: editFix(
      `Raise the memory limit${limit ? ` above ${limit}` : ' and request'} for container ${name}`,
      pod,
      context,
    ),
  };
}

function explainUnknownExit(
  pod: Pod,
  container: Container,
  ending: Termination,
  log: ContainerLog,
  context: Context,
): Exit {
  if (ending.exitCode === 0)
    return { fix: editFix('Keep the process in the foreground, or run it as a Job,', pod, context) };
  const previous = ending === container.status.state?.terminated ? [] : ['--previous'];
  const command = kubectlOn(context, 'logs', pod, '-c', container.name, ...previous);
  const crash: Exit = log.telling
    ? { fix: { text: 'Fix the error that its log shows', command }, confirmed: true }
    : { fix: [{ text: 'Find the error in its log', command }, ...leadsInCalls(pod, container, context)] };
  // They are not blamed, but a wait gives them the time to come up.
  const links = linksTo(downCallees(pod, container, context), 'shows');
  return withDnsPolicy({ ...crash, links }, pod, log, context);
}

/** Which field the runtime was acting on, by its words. */
const FIELDS_AT_START: [words: RegExp, field: string][] = [
  [/mounting/, 'volumeMounts'],
  [/init: mkdir|chdir to cwd/, 'workingDir'],
  [/\bexec|no command/, 'command'],
];

function explainNoStart(pod: Pod, container: Container, said: string, context: Context): Exit {
  const subject = { pod, container, context };
  if (said.includes('exec format error')) return explainArchitecture(subject);
  const denied = /exec: "([\w./-]{1,300})": permission denied/.exec(said)?.[1];
  if (denied) return explainNotExecutable(subject, denied);
  const field = FIELDS_AT_START.find(([words]) => words.test(said))?.[1] ?? 'settings';
  const fix = editFix(`Correct the ${field} of container ${container.name}`, pod, context);
  return explainLowMemory(pod, said, context) ?? explainStartError(subject, said) ?? { fix };
}

function findCause(pod: Pod, container: Container, ending: Termination, log: ContainerLog, context: Context): Exit {
  const { name, status } = container;
  if (ending.reason === 'OOMKilled') return explainOutOfMemory(pod, container, context);
  if (neverStarted(ending)) return explainNoStart(pod, container, ending.message ?? '', context);
  const hook = withReason(
    eventsSince(eventsOf(container, context.events()), timeOf(ending.startedAt)),
    'FailedPostStartHook',
  ).at(-1);
  if (hook)
    return {
      diagnosis: 'PostStartHookFailed',
      why: 'its postStart hook fails, so the kubelet stops it',
      evidence: [describeEvent(hook)],
      fix: editFix(`Fix the postStart hook of container ${name}`, pod, context),
    };

  const kill = findProbeKill(pod, container, ending, context);
  if (kill) {
    // Any run shows where it listens.
    const anyLog =
      log.lines.length > 0 || !status.state?.running ? log : readContainerLog(pod, container, undefined, context);
    const subject = { ...kill, pod, container, log: anyLog, context };
    const found =
      explainWrongProbe(subject) ?? explainLog(pod, container, log, context) ?? explainKill(subject, ending);
    return {
      ...found,
      kill,
      evidence: [...(kill.failure ? [describeEvent(kill.failure)] : []), ...(found.evidence ?? [])],
    };
  }
  return (
    explainLog(pod, container, log, context) ??
    explainLoggedStart({ pod, container, context }, log, ending.exitCode) ??
    explainUnknownExit(pod, container, ending, log, context)
  );
}

/** What to show and do about one ending of a container. */
export function explainExit(pod: Pod, container: Container, ending: Termination, context: Context): Exit {
  const { restartCount } = container.status;
  const log = readContainerLog(pod, container, ending, context);
  const cause = findCause(pod, container, ending, log, context);
  const length = lengthOf(ending) < SECOND ? 'less than a second' : formatDuration(lengthOf(ending));
  const history = restartCount
    ? `${count(restartCount, 'restart')}; the last run took ${length}`
    : `It ran for ${length}`;
  const isLogged = (line: string): boolean => log.lines.some(({ text }) => text === line.trim());
  const message = ending.message && !ending.message.split('\n').some(isLogged) ? [ending.message] : [];
  // What a wrong probe made the server log is noise.
  const logLines = cause.diagnosis?.startsWith('Probe') && cause.diagnosis !== 'ProbeTooEarly' ? [] : logEvidence(log);
  const victim = cause.blames ? [`${titleOf(container)} of pod ${pod.name} fails because of it`] : [history];
  return { ...cause, evidence: [...new Set([...victim, ...message, ...(cause.evidence ?? []), ...logLines])] };
}

/** `Container app exited with code 1: the server refuses its login`. */
export function exitMessage(container: Container, ending: Termination, { why }: Exit): string {
  return `${titleOf(container)} ${describeExit(ending)}${why ? `: ${why}` : ''}`;
}

/** Reads a container that has failed and will not be restarted. */
export function readFinalExit(pod: Pod, container: Container, ending: Termination, context: Context): Finding {
  const exit = explainExit(pod, container, ending, context);
  const { diagnosis, evidence, fix, links, blames, confirmed } = exit;
  return {
    ...{ diagnosis, evidence, fix, links, blames, confirmed },
    state: 'failed',
    reason: ending.reason === 'OOMKilled' ? 'OOMKilled' : 'ContainerFailed',
    message: exitMessage(container, ending, exit),
    container: container.name,
    since: timeOf(ending.finishedAt),
  };
}
