import type { Resource } from '../../model/resource.ts';
import { at, isFields } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import { describeCondition } from '../conditions.ts';
import { type Finding, withLinks } from '../finding.ts';
import type { Context, Rule } from '../rule.ts';
import { createdAt } from '../timestamps.ts';
import { buildFinding, operatorFix } from './build-finding.ts';
import { conditionsIn } from './condition-signals.ts';
import type { KindConventions } from './conventions.ts';
import { crossplaneConventions } from './crossplane.ts';
import { isCurrent, staleness } from './generation.ts';
import { ownedLinks } from './owned.ts';
import { pausedBy } from './pause.ts';
import { withDependencies } from './references.ts';
import { isFault, type Signal, weigh } from './signal.ts';
import { readSilence } from './silence.ts';
import { statusSignals } from './status-signals.ts';

const isNested = (value: unknown): boolean => typeof value === 'object' && value !== null;

const isCondition = (entry: unknown): boolean => isFields(entry) && !isNested(entry.type) && !isNested(entry.status);

function malformedField({ body }: Resource): string | undefined {
  if (!isFields(body.status ?? {})) return 'status';
  const conditions = at(body, 'status', 'conditions') ?? [];
  const isReadable = isNested(conditions) && Object.values(conditions).every(isCondition);
  return isReadable ? undefined : 'status.conditions';
}

/** What the object says of itself, if anything. */
function readStatus(resource: Resource, context: Context, conventions: KindConventions): Finding | undefined {
  // A paused operator does not observe the generation that paused it, so this goes first.
  const pause = (conventions.pausedBy ?? pausedBy)(resource);
  if (pause) return { state: 'suspended', reason: 'Paused', message: `Is paused by ${pause}` };

  const conditions = conditionsIn(resource.body.status);
  const current = conditions.filter((condition) => isCurrent(condition, resource));
  const said = [...statusSignals(resource, current, conventions), ...(conventions.signals?.(resource, context) ?? [])];
  const hasFault = said.some(({ level }) => isFault(level));
  const stale = staleness(resource, { conditions, hasFault }, conventions);
  if (stale) {
    const lastWord = conditions.filter(({ type, holds }) => type === 'Ready' && !holds).map(describeCondition);
    return { ...stale, evidence: [...(stale.evidence ?? []), ...lastWord], fix: operatorFix(resource, context) };
  }

  if (said.length === 0) return undefined;
  const lacking = (conventions.requires ?? [])
    .filter((required) => !current.some(({ type }) => type === required))
    .map((type): Signal => ({ level: 'unready', source: `no ${type} condition yet` }));
  const all = [...said, ...lacking];
  const [first, ...others] = weigh(all);
  return first && buildFinding({ counted: [first, ...others], all }, resource, context, conventions);
}

function readWithOwned(resource: Resource, context: Context, conventions: KindConventions): Finding {
  const said = conventions.read?.(resource, context) ?? readStatus(resource, context, conventions);
  if (!said && conventions.configuration) return EXISTS;
  const links = conventions.owns === false || conventions.configuration ? [] : ownedLinks(resource, context, said);
  const isJudgedByOwned = links.some(({ role }) => role === 'needs');
  if (said) return withLinks(said.state === 'silent' && !isJudgedByOwned ? { ...said, state: 'unknown' } : said, links);
  if (!isJudgedByOwned) {
    // With no date on it, nothing shows that its grace is over.
    const since = createdAt(resource) === undefined ? context.now : undefined;
    return { ...readSilence(resource, context, conventions), since, links };
  }
  return { state: 'silent', reason: 'NoStatus', message: 'Has no status, so it is judged by what it owns', links };
}

/** Reads a custom resource by the conventions that operators share, except where the conventions says otherwise. */
export function readCustom(resource: Resource, context: Context, conventions: KindConventions): Finding {
  const field = malformedField(resource);
  if (field) return { state: 'unknown', reason: 'MalformedStatus', message: `Its field ${field} has the wrong type` };
  const own = readWithOwned(resource, context, conventions);
  const finding = withDependencies(own, conventions.dependencies?.(resource, context) ?? [], resource, context);
  const linked = withLinks(finding, conventions.links?.(resource, context, finding) ?? []);
  return conventions.amend?.(linked, resource, context) ?? linked;
}

export const generalRule: Rule = {
  name: 'general',
  kinds: [],
  read: (resource, context) => readCustom(resource, context, crossplaneConventions(resource) ?? {}),
};
