import type { Judgement } from '../judge/judgement.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Resource } from '../model/resource.ts';
import { fetchUnlisted, requireAccess, unknownKindError } from '../observe/access.ts';
import { blindSpots, silentApis } from '../observe/blind-spots.ts';
import { EvidenceFetcher } from '../observe/evidence.ts';
import { misspelledMatches, misspelledNames } from '../observe/misspellings.ts';
import { foundNothing, namespaceHint } from '../observe/namespace-hint.ts';
import { Observer } from '../observe/observer.ts';
import { type Selected, selectLive } from '../observe/select.ts';
import { buildSelection, describeSelection, namesEachObject, type Query, type Selection } from '../observe/targets.ts';
import type { Judging } from '../observe/view.ts';
import { Prober } from '../probe/prober.ts';
import { judgeServed, subjectsOf } from '../probe/subjects.ts';
import { TrafficProber } from '../probe/traffic-prober.ts';
import type { CheckResult } from './check-saved.ts';

export interface CheckRequest extends Query, Judging {
  /** Probe Services' ports, served certificates, webhooks, APIServices and CRDs. */
  probe?: boolean;
  /** Read containers' logs. */
  logs?: boolean;
  signal?: AbortSignal;
}

interface Judged {
  selected: Selected;
  judgements: Judgement[];
  /** The API extensions to probe. */
  subjects: Resource[];
}

function judgeTargets(observer: Observer, selection: Selection): Judged {
  const selected = selectLive(observer, selection);
  const [unknown] = selected.unknown.filter((target) => 'spelling' in target);
  if (unknown) throw unknownKindError(observer, unknown);
  // A manifest whose kind is not installed names an object that is provably absent.
  const uninstalled = selected.unknown.flatMap((target) => ('spelling' in target ? [] : target));
  const targets = [...selected.refs, ...uninstalled].map((ref) => observer.judge.of(ref));
  const subjects = observer.settings.probes ? subjectsOf(observer, targets) : [];
  return { selected, judgements: [...targets, ...judgeServed(observer.judge, subjects, targets)], subjects };
}

/** A log may name another object, whose log may name a third. */
const MOST_ROUNDS = 3;

/** Gives warnings. */
async function gatherEvidence(observer: Observer, judged: () => Promise<Judged>, logs = false): Promise<string[]> {
  const fetcher = new EvidenceFetcher(observer, undefined, { logs });
  const warnings: string[] = [];
  for (let round = 0; round < MOST_ROUNDS && fetcher.want((await judged()).judgements).isPending; round += 1)
    warnings.push(...(await fetcher.fetch()));
  return [...new Set(warnings)];
}

/** One answer may raise the next question: a refused port asks about the others. */
async function probeTraffic(prober: TrafficProber, judged: () => Promise<Judged>, signal: AbortSignal): Promise<void> {
  for (let round = 0; round < MOST_ROUNDS; round += 1)
    if (!(await prober.probeOnce((await judged()).judgements, signal))) return;
}

async function check(observer: Observer, selection: Selection, request: CheckRequest): Promise<CheckResult> {
  const { client, graph, judge } = observer;
  const { probe, logs, strict, signal = new AbortController().signal } = request;
  const judged = (): Promise<Judged> => observer.settled(() => judgeTargets(observer, selection));
  const unseenIn = ({ judgements }: Judged): Judgement[] => judgements.filter(({ absence }) => absence === 'unseen');

  await fetchUnlisted(observer, unseenIn(await judged()));
  if (probe) await new Prober(observer, selection.namespace).probeOnce((await judged()).subjects, signal);
  const traffic = new TrafficProber(observer);
  if (probe) await probeTraffic(traffic, judged, signal);
  const withoutEvidence = await judged();
  if (!namesEachObject(selection) || unseenIn(withoutEvidence).length > 0)
    requireAccess(observer, selection, withoutEvidence.selected);
  const evidenceWarnings = await gatherEvidence(observer, judged, logs);
  // A log may name a port.
  if (probe) await probeTraffic(traffic, judged, signal);
  const { judgements } = await judged();
  const warnings = [
    ...(judgements.length === 0 ? [`Nothing to judge: found no ${describeSelection(selection)}`] : []),
    ...misspelledNames(graph, selection, judgements),
    ...blindSpots(graph),
    ...(selection.targets.length === 0 ? silentApis(observer.served) : []),
    ...evidenceWarnings,
    ...(foundNothing(judgements) ? await namespaceHint(client, selection.namespace) : []),
    ...misspelledMatches(observer.settings.overrides, observer.types),
  ];
  signal.throwIfAborted();
  return {
    judgements,
    now: judge.now,
    warnings,
    strict,
    graph,
    rules: request.rules,
    settings: observer.settings,
    context: client.context,
  };
}

/** Judges objects on a cluster, once. */
export async function checkLive(client: KubeClient, request: CheckRequest): Promise<CheckResult> {
  const { rules, probe = false, allNamespaces: everywhere, signal } = request;
  const selection = buildSelection(request, client.namespace);
  const settings = { ...request.settings, probes: probe };
  const observer = await Observer.open(client, { rules, settings, everywhere, signal });
  return check(observer, selection, request).finally(() => observer.close());
}
