import type { Pod } from '../../graph/kinds/pods.ts';
import { connectionErrors, readLog, shrugAfter } from '../../logs/read-log.ts';
import { type Container, readySince, titleOf } from '../built-in/pod/containers.ts';
import type { Advisory, Finding } from '../finding.ts';
import type { Context } from '../rule.ts';
import { callsOf, type Destination, findDestination, type KnownCall, mentionOf } from './calls.ts';
import { complaintIn, runningLog } from './witness.ts';
import { explainWrongAddress } from './wrong-address.ts';

/** A program serves without these, however often it complains. */
const TELEMETRY =
  /otel|otlp|telemetry|jaeger|zipkin|tempo|trac(?:e|ing)|metric|statsd|sentry|datadog|collector|loki|fluent|profil/i;

const LAST_COMPLAINTS = 3;

/** It says that it falls back; or it only warns, of something that was never installed. */
function doesWithout(lines: readonly string[], destination: Destination, isMistyped: boolean): boolean {
  const log = readLog(lines);
  const complaints = connectionErrors(log)
    .filter((line) => mentionOf(line, destination))
    .slice(-LAST_COMPLAINTS);
  const onlyWarns = complaints.every(({ level }) => level === 'warning' || level === 'info');
  return (onlyWarns && !isMistyped) || complaints.some((line) => shrugAfter(line, log));
}

function checkCall(
  pod: Pod,
  container: Container,
  call: KnownCall,
  context: Context,
): { advisory: Advisory; fails: boolean } | undefined {
  // A healthy check makes no request for this: only Services that are listed anyway are compared.
  const atHand = context.atHand();
  const destination =
    call.setting && !call.isOff && !call.isInFile ? findDestination(call.host, pod.namespace, atHand) : undefined;
  const wrong =
    destination && explainWrongAddress(pod, call, destination, destination.isAbsent && call.port ? context : atHand);
  if (!destination || !wrong) return undefined;
  const sought = { ...destination, port: call.port, since: readySince(pod) };
  const log = runningLog(pod, container, context);
  const complaint = complaintIn(log, sought);
  // A bare word in a variable may be anything.
  if (!complaint && call.port === undefined && !call.host.includes('.')) return undefined;
  const { why, diagnosis, blames, fix = '' } = wrong;
  const evidence = [...(wrong.evidence ?? []), ...(complaint?.evidence ?? [])];
  const message = `${titleOf(container)} ${complaint ? 'cannot reach what it calls' : 'has a wrong address'}: ${why}`;
  const isMistyped = diagnosis !== 'ServiceNotFound' || why.includes('did you mean');
  const isNeeded =
    !TELEMETRY.test(`${call.setting} ${call.host}`) && !doesWithout(log?.lines ?? [], destination, isMistyped);
  return {
    advisory: { reason: 'AddressWrong', diagnosis, message, evidence, fix, blames, confirmed: complaint && true },
    fails: complaint?.isSerious === true && isNeeded,
  };
}

/** For a pod that is Ready. An address that leads nowhere is an advisory, and a failure once its own log keeps saying so. */
export function withWiring(serving: Finding, pod: Pod, containers: readonly Container[], context: Context): Finding {
  const callers = containers.filter(
    ({ role, setup }) => role !== 'init' && (setup.calls?.length || setup.envSources?.length),
  );
  const found = callers.flatMap((container) =>
    callsOf(pod, container, context.atHand()).flatMap((call) => checkCall(pod, container, call, context) ?? []),
  );
  if (found.length === 0) return serving;
  const failure = found.find(({ fails }) => fails);
  const advisories = found.filter((one) => one !== failure).map(({ advisory }) => advisory);
  return failure
    ? { ...failure.advisory, state: 'blocked', since: serving.since, advisories }
    : { ...serving, advisories };
}
