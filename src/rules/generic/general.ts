import type { Resource } from '../../model/resource.ts';
import { EXISTS } from '../built-in/plain.ts';
import { describeCondition } from '../conditions.ts';
import { type Finding, withLinks } from '../finding.ts';
import type { Context, Rule } from '../rule.ts';
import { createdAt } from '../timestamps.ts';
import { conditionsIn } from './condition-signals.ts';
import type { KindConventions } from './conventions.ts';
import { crossplaneConventions } from './crossplane.ts';
import { findingOf, operatorFix } from './finding-of.ts';
import { isCurrent, staleness } from './generation.ts';
import { malformedStatus } from './malformed.ts';
import { ownedLinks } from './owned.ts';
import { pausedBy } from './pause.ts';
import { withDependencies } from './references.ts';
import { isFault, type Signal, weigh } from './signal.ts';
import { readSilence } from './silence.ts';
import { statusSignals } from './status-signals.ts';

/** What the object says of itself, if anything. */
function readStatus(resource: Resource, context: Context, dialect: KindConventions): Finding | undefined {
  // A paused operator does not observe the generation that paused it, so this goes first.
  const pause = (dialect.pausedBy ?? pausedBy)(resource);
  if (pause) return { state: 'suspended', reason: 'Paused', message: `Is paused by ${pause}` };

  const conditions = conditionsIn(resource.body.status);
  const current = conditions.filter((condition) => isCurrent(condition, resource));
  const said = [...statusSignals(resource, current, dialect), ...(dialect.signals?.(resource, context) ?? [])];
  const hasFault = said.some(({ sense }) => isFault(sense));
  const stale = staleness(resource, { conditions, hasFault }, dialect);
  if (stale) {
    const lastWord = conditions.filter(({ type, holds }) => type === 'Ready' && !holds).map(describeCondition);
    return { ...stale, evidence: [...(stale.evidence ?? []), ...lastWord], fix: operatorFix(resource, context) };
  }

  if (said.length === 0) return undefined;
  const lacking = (dialect.requires ?? [])
    .filter((required) => !current.some(({ type }) => type === required))
    .map((type): Signal => ({ sense: 'unready', source: `no ${type} condition yet` }));
  const all = [...said, ...lacking];
  const [first, ...others] = weigh(all);
  return first && findingOf({ counted: [first, ...others], all }, resource, context, dialect);
}

function readWithOwned(resource: Resource, context: Context, dialect: KindConventions): Finding {
  const said = dialect.read?.(resource, context) ?? readStatus(resource, context, dialect);
  if (!said && dialect.configuration) return EXISTS;
  const links = dialect.owns === false || dialect.configuration ? [] : ownedLinks(resource, context, said);
  const isJudgedByOwned = links.some(({ role }) => role === 'needs');
  if (said) return withLinks(said.state === 'silent' && !isJudgedByOwned ? { ...said, state: 'unknown' } : said, links);
  if (!isJudgedByOwned) {
    // With no date on it, nothing shows that its grace is over.
    const since = createdAt(resource) === undefined ? context.now : undefined;
    return { ...readSilence(resource, context, dialect), since, links };
  }
  return { state: 'silent', reason: 'NoStatus', message: 'Has no status, so it is judged by what it owns', links };
}

/** Reads a custom resource by the conventions that operators share, except where the dialect says otherwise. */
export function readCustom(resource: Resource, context: Context, dialect: KindConventions): Finding {
  const malformed = malformedStatus(resource);
  if (malformed) return malformed;
  const own = readWithOwned(resource, context, dialect);
  const finding = withDependencies(own, dialect.dependencies?.(resource, context) ?? [], resource, context);
  const linked = withLinks(finding, dialect.links?.(resource, context, finding) ?? []);
  return dialect.amend?.(linked, resource, context) ?? linked;
}

export const generalRule: Rule = {
  name: 'general',
  kinds: [],
  read: (resource, context) => readCustom(resource, context, crossplaneConventions(resource) ?? {}),
};
