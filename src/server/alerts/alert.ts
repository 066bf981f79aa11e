/** What an alert says. The format is https://prometheus.io/docs/alerting/latest/alerts_api/ */

import { groupKindOf, kindKey, labelOf, type Ref, refKey } from '../../model/ref.ts';
import type { Cause } from '../../model/report.ts';
import { listing } from '../../model/wording.ts';
import { nameOf } from '../../report/phrases.ts';
import { changedLines } from '../../report/revision-change.ts';
import { terminalText } from '../../report/safe-text.ts';
import type { Summary } from '../../wire/served.ts';

const ALERT_NAME = 'VerdictRootCause';
/** The labels that say which cause it is. */
export const OWN_LABELS = ['alertname', 'context', 'namespace', 'kind', 'name'];

const MOST_BLOCKED = 20;
const MOST_MESSAGES = 5;

export interface Alert {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  startsAt: string;
  endsAt: string;
  generatorURL: string;
}

export interface AlertSettings {
  /** Added to every alert. */
  labels: Record<string, string>;
  pageUrl: URL;
  hasSeveralContexts: boolean;
}

/** What someone has to fix. It outlives pods, so it names the alert. */
export interface Subject {
  kind: string;
  namespace: string | undefined;
  name: string;
}

/** The failures that have one subject. */
export interface Outage {
  subject: Subject;
  /** The first stands for them all. */
  causes: [Cause, ...Cause[]];
  /** By id. */
  blocked: Map<string, Summary>;
}

/** The cause is then one of many victims, and only its message names what they all lack. */
const LACKS = /^([A-Z][A-Za-z]+) ([\w.:-]+) (?:does not exist|has no key)\b/;

export function subjectOf(cause: Cause): Subject {
  const [, kind, name] = LACKS.exec(cause.message) ?? [];
  if (kind && name) return { kind, namespace: cause.namespace, name };
  const owner: Ref = cause.workload ?? cause;
  return { kind: kindKey(groupKindOf(owner)), namespace: owner.namespace, name: owner.name };
}

/** Alertmanager drops empty labels, so they are left out here too. */
export function labelsOf(context: string, subject: Partial<Subject>, settings: AlertSettings): Alert['labels'] {
  const labels = { alertname: ALERT_NAME, severity: 'warning', context, ...subject, ...settings.labels };
  return Object.fromEntries(Object.entries(labels).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

function fixLines({ steps }: Cause): string[] {
  return steps.map(
    ({ text, command, destructive }) =>
      `${destructive ? '[Cannot be undone] ' : ''}${text}${command ? `: ${command}` : ''}`,
  );
}

export function annotationsOf({ causes, blocked }: Outage, now: string): Alert['annotations'] {
  const [cause] = causes;
  const victims = [...blocked.values()];
  const blocks = listing(
    victims.map((victim) => nameOf(victim, cause.namespace)),
    MOST_BLOCKED,
  );
  const others = [...new Set(causes.map(({ message }) => message))].slice(1, MOST_MESSAGES);
  const change = changedLines(cause, now);
  const fix = fixLines(cause);
  const isStale = victims.some(({ lastKnown }) => lastKnown);
  const stale = isStale ? ['Verdict has lost sight of the cluster. This is what it last saw'] : [];
  const lines: Record<string, string[]> = {
    summary: [`${labelOf(cause.workload ?? cause)}: ${cause.message}`],
    // Many templates show only this one, so it has everything.
    description: [
      ...stale,
      `${nameOf(cause)}: ${cause.message}`,
      ...others.map((message) => `Also: ${message}`),
      ...cause.evidence,
      ...change,
      `Blocks: ${blocks}`,
      ...fix.map((line) => `Fix: ${line}`),
    ],
    reason: [cause.reason],
    diagnosis: cause.diagnosis ? [cause.diagnosis] : [],
    blocks: [blocks],
    fix,
    change,
    stale,
  };
  const present = Object.entries(lines).filter(([, text]) => text.length > 0);
  return Object.fromEntries(present.map(([name, text]) => [name, text.map(terminalText).join('\n')]));
}

/** Opens a top-level object, as a link to a pod would soon be dead. */
export function linkTo(victim: Summary, { pageUrl, hasSeveralContexts }: AlertSettings): string {
  const query = new URLSearchParams({ object: refKey(victim), ...(hasSeveralContexts ? { of: victim.context } : {}) });
  return `${pageUrl.href}?${query}`;
}
