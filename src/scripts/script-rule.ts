import type { Status } from '../model/report.ts';
import type { Resource } from '../model/resource.ts';
import { latest } from '../model/time.ts';
import { conditionsOf } from '../rules/conditions.ts';
import { type Finding, type Link, type State, withNotes } from '../rules/finding.ts';
import { kubectlOn } from '../rules/fixes.ts';
import type { Context, Rule } from '../rules/rule.ts';
import { editedAt } from '../rules/timestamps.ts';
import type { RationedCheck } from './time-limits.ts';

interface Script {
  name: string;
  check: RationedCheck;
}

/** A script's word on one object, beside what our own rule found. */
interface ScriptResult {
  name: string;
  message: string;
  ours: Finding;
  resource: Resource;
  context: Context;
}

const UNHEALTHY: readonly State[] = ['failed', 'blocked', 'struggling', 'slow', 'waiting'];

function shown({ links = [] }: Finding): Link[] {
  return links.map(({ to }) => ({ to, role: 'shows' }));
}

/** A link that is only a name stays a need as well, because only a need is blamed for being absent. */
function explaining({ links = [] }: Finding): Link[] {
  return links.flatMap((link): Link[] => {
    if (link.role === 'shows' || link.role === 'one-of') return [link];
    return [{ to: link.to, role: 'explains' }, ...(link.role === 'needs' && !('key' in link.to) ? [link] : [])];
  });
}

function lastTransition(resource: Resource): number | undefined {
  const transition = latest(conditionsOf(resource.body).map(({ since }) => since));
  return transition === undefined ? undefined : latest([transition, editedAt(resource)]);
}

/** The script decides that the object is unhealthy. Where our rule sees trouble too, it says why, and what to do. */
function unhealthy(state: 'slow' | 'failed', { name, message, ours, resource, context }: ScriptResult): Finding {
  const reason = state === 'slow' ? 'Reconciling' : 'Unhealthy';
  const links = explaining(ours);
  if (!UNHEALTHY.includes(ours.state)) {
    const fix = `Compare the object with what ${name} expects of it: ${kubectlOn(context, 'get', resource, '-o', 'yaml')}`;
    const evidence = [`${name} says: ${message}`];
    return { state, reason, message, since: lastTransition(resource), evidence, fix, links };
  }
  const { since, budget, expired, fix, container, diagnosis, servedBy } = ours;
  const contradicts = state === 'slow' ? ours.state === 'failed' : ours.reason === 'Reconciling';
  const evidence = [...new Set([ours.message, ...(ours.evidence ?? [])])];
  const borrowed = { since, budget, expired, fix, container, diagnosis, servedBy, evidence, links };
  return { state, reason: contradicts ? reason : ours.reason, message, ...borrowed };
}

function findingOf(status: Status, result: ScriptResult): Finding {
  const { message, ours } = result;
  const links = shown(ours);
  switch (status) {
    case 'Healthy': {
      const disagrees = UNHEALTHY.includes(ours.state) || ours.state === 'running';
      const notes = disagrees ? [`Verdict's own rule finds otherwise: ${ours.message}`] : undefined;
      return { state: 'working', reason: ours.state === 'working' ? ours.reason : 'Ready', message, links, notes };
    }
    case 'Suspended':
      return { state: 'suspended', reason: 'Paused', message, links, undelivered: ours.undelivered };
    case 'Unknown':
      return { state: 'unknown', reason: 'StatusUnclear', message, links };
    case 'Degraded':
      return unhealthy('failed', result);
    case 'Progressing':
      return ours.state === 'running' ? { ...ours, message, links: explaining(ours) } : unhealthy('slow', result);
    case 'Missing':
      // The object is there, so something of its own has yet to appear. A sync in Argo CD waits for that too.
      return withNotes(unhealthy('slow', result), [`${result.name} says Missing`]);
  }
}

function read({ name, check }: Script, rule: Rule, resource: Resource, context: Context): Finding {
  const ours = rule.read(resource, context);
  // A status says nothing of a deletion, and Argo CD does not ask a script either.
  if (resource.metadata.deletionTimestamp !== undefined) return ours;
  if (resource.group === '' && resource.kind === 'Secret') {
    return withNotes(ours, [`${name} was not run, as Verdict never reads a Secret's values`]);
  }
  const answer = check(resource.whole ?? resource.body, context);
  if (answer.outcome === 'nothing')
    return withNotes(ours, [`${name} gave no status, so the rule ${rule.name} judged it`]);
  if (answer.outcome !== 'status') {
    const state = answer.outcome === 'error' && answer.mayPass ? 'silent' : 'unknown';
    return { state, reason: 'RuleFailed', message: `Rule ${name} failed: ${answer.error}`, links: shown(ours) };
  }
  const { status } = answer;
  const message = answer.message?.trim() || `${name} says ${status}`;
  const finding = findingOf(status, { name, message, ours, resource, context });
  return withNotes(finding, answer.note === undefined ? [] : [answer.note]);
}

/** The rule for one kind that a script covers: the script's status, with our deadline and root cause. */
export function scriptRule(script: Script, ours: Rule): Rule {
  return { ...ours, name: script.name, read: (resource, context): Finding => read(script, ours, resource, context) };
}
