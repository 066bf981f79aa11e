import { kindKey } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { at, isFields } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import { describeCondition } from '../conditions.ts';
import { type Finding, withLinks } from '../finding.ts';
import { readQueued, readWorkload, WORKLOAD } from '../kueue.ts';
import type { Context, Rule } from '../rule.ts';
import { createdAt } from '../timestamps.ts';
import { buildFinding, operatorFix } from './build-finding.ts';
import { conditionsIn, hasGoodSummary } from './condition-signals.ts';
import type { KindConventions } from './conventions.ts';
import { crdSignals, summaryConditionTypes } from './crd-signals.ts';
import { crossplaneConventions } from './crossplane.ts';
import { isCurrent, staleness } from './generation.ts';
import { ownedLinks } from './owned.ts';
import { pausedBy } from './pause.ts';
import { recordSignals } from './record-signals.ts';
import { withDependencies } from './references.ts';
import { readRepeatedWarnings } from './repeated-warnings.ts';
import { isFault, type Signal, weigh } from './signal.ts';
import { hasStatus, isDefinedToReport, readSilence } from './silence.ts';
import { standbyPods } from './standby.ts';
import { statusSignals } from './status-signals.ts';

const isNested = (value: unknown): boolean => typeof value === 'object' && value !== null;

const isCondition = (entry: unknown): boolean => isFields(entry) && !isNested(entry.type) && !isNested(entry.status);

function malformedField({ body }: Resource): string | undefined {
  if (!isFields(body.status ?? {})) return 'status';
  const conditions = at(body, 'status', 'conditions') ?? [];
  const isReadable = isNested(conditions) && Object.values(conditions).every(isCondition);
  return isReadable ? undefined : 'status.conditions';
}

function withStandby(signal: Signal, standby: number): Signal {
  if (!signal.shortfall || signal.shortfall > standby) return signal;
  return { level: 'ready', source: `${signal.source}, and the others are unready by design`, minor: true };
}

/** What the object says of itself, if anything. */
function readStatus(resource: Resource, context: Context, conventions: KindConventions): Finding | undefined {
  // A paused operator does not observe the generation that paused it, so this goes first.
  const pause = (conventions.pausedBy ?? pausedBy)(resource);
  if (pause) return { state: 'suspended', reason: 'Paused', message: `Is paused by ${pause}` };

  const conditions = conditionsIn(resource.body.status);
  const current = conditions.filter((condition) => isCurrent(condition, resource));
  const said = [
    ...statusSignals(resource, context, current, conventions),
    ...(conventions.signals?.(resource, context) ?? []),
  ];
  const hasFault = said.some(({ level }) => isFault(level));
  const stale = staleness(resource, { conditions, hasFault }, conventions);
  if (stale) {
    const lastWord = conditions.filter(({ type, holds }) => type === 'Ready' && !holds).map(describeCondition);
    return { ...stale, evidence: [...(stale.evidence ?? []), ...lastWord], fix: operatorFix(resource, context) };
  }

  if (said.length === 0) return undefined;
  const mayBeFirstSteps =
    !conventions.reports &&
    current.length > 0 &&
    !hasGoodSummary(current) &&
    said.every(({ level }) => level === 'ready');
  const lacking = (conventions.requires ?? (mayBeFirstSteps ? summaryConditionTypes(resource, context) : []))
    .filter((required) => !current.some(({ type }) => type === required))
    .map((type): Signal => ({ level: 'unready', source: `no ${type} condition yet` }));
  const isShort = said.some(({ shortfall, minor }) => shortfall && !minor);
  const standby = isShort ? standbyPods(context).length : 0;
  const all = [...said.map((signal) => withStandby(signal, standby)), ...lacking];
  const [first, ...others] = weigh(all);
  return first && buildFinding({ counted: [first, ...others], all }, resource, context, conventions);
}

/** For an object whose status says nothing that the conventions explain, and that owns nothing to be judged by. */
function readUnexplained(resource: Resource, context: Context, conventions: KindConventions): Finding {
  const conditions = conditionsIn(resource.body.status).filter((condition) => isCurrent(condition, resource));
  const isOpen = hasStatus(resource) && !conventions.reports && !conventions.fields;
  const shown = isOpen ? crdSignals(resource, conditions, context) : [];
  // Where conditions are still to come, an id or a date is only a first step.
  const all = isOpen && shown.length === 0 && !isDefinedToReport(resource, context) ? recordSignals(resource) : shown;
  const [first, ...others] = weigh(all);
  if (first) return buildFinding({ counted: [first, ...others], all }, resource, context, conventions);
  // With no date on it, nothing shows that its grace is over.
  const since = createdAt(resource) === undefined ? context.now : undefined;
  return { ...readSilence(resource, context, conventions), since };
}

function readWithOwned(resource: Resource, context: Context, conventions: KindConventions): Finding {
  const said = conventions.read?.(resource, context) ?? readStatus(resource, context, conventions);
  if (!said && conventions.configuration) return EXISTS;
  const owns = conventions.owns !== false && !conventions.configuration;
  const links = owns ? ownedLinks(resource, context, said, conventions) : [];
  const isJudgedByOwned = links.some(({ role }) => role === 'needs');
  if (said) return withLinks(said.state === 'silent' && !isJudgedByOwned ? { ...said, state: 'unknown' } : said, links);
  if (!isJudgedByOwned) return { ...readUnexplained(resource, context, conventions), links };
  return { state: 'silent', reason: 'NoStatus', message: 'Has no status, so it is judged by what it owns', links };
}

/** Warning events that keep coming overrule a status that is good or says nothing. */
function withWarnings(finding: Finding, resource: Resource, context: Context, conventions: KindConventions): Finding {
  const isSilent = finding.state === 'silent' || finding.reason === 'NotReconciled';
  if (!isSilent && (finding.state !== 'working' || finding.reason === 'Completed')) return finding;
  const failing = readRepeatedWarnings(resource, conventions.warnsInEvents ? context : context.atHand());
  return failing ? { ...failing, links: finding.links } : finding;
}

function readInKueue(resource: Resource, context: Context): Finding | undefined {
  if (kindKey(resource) === kindKey(WORKLOAD)) return readWorkload(resource, resource, context);
  return readQueued(resource, pausedBy(resource) !== undefined, context);
}

/** Reads a custom resource by the conventions that operators share, except where those of its kind differ. */
export function readCustom(resource: Resource, context: Context, conventions: KindConventions): Finding {
  const field = malformedField(resource);
  if (field) return { state: 'unknown', reason: 'MalformedStatus', message: `Its field ${field} has the wrong type` };
  const queued = readInKueue(resource, context);
  if (queued) return queued;
  const own = withWarnings(readWithOwned(resource, context, conventions), resource, context, conventions);
  const finding = withDependencies(own, conventions.dependencies?.(resource, context) ?? [], resource, context);
  const linked = withLinks(finding, conventions.links?.(resource, context, finding) ?? []);
  return conventions.amend?.(linked, resource, context) ?? linked;
}

function conventionsFor(resource: Resource): KindConventions {
  // A phase with no conditions beside it has no place for an error.
  const warnsInEvents = hasStatus(resource) && conditionsIn(resource.body.status).length === 0;
  return crossplaneConventions(resource) ?? { labelled: true, warnsInEvents };
}

export const generalRule: Rule = {
  name: 'general',
  kinds: [],
  read: (resource, context) => readCustom(resource, context, conventionsFor(resource)),
};
