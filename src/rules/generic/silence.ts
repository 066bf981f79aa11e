import { kindOf } from '../../graph/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { at, fieldsAt, listAt, textAt } from '../../model/untrusted.ts';
import { describeEvent, warningsSince } from '../events.ts';
import type { Finding } from '../finding.ts';
import type { Context } from '../rule.ts';
import { operatorFix } from './build-finding.ts';
import type { KindConventions } from './conventions.ts';
import { crdOf } from './crd-signals.ts';
import { changedAt } from './since.ts';

/** Enough to meet one that has a status, without comparing thousands with each other. */
const MOST_SIBLINGS = 50;

export function hasStatus({ body }: Resource): boolean {
  return Object.keys(fieldsAt(body, 'status')).length > 0;
}

export function isDefinedToReport(resource: Resource, context: Context): boolean {
  return (crdOf(resource, context)?.body.spec?.versions ?? []).some(
    (version) =>
      version.additionalPrinterColumns?.some(({ name }) => name?.toLowerCase() === 'ready') ||
      at(version, 'schema', 'openAPIV3Schema', 'properties', 'status', 'properties', 'conditions') !== undefined,
  );
}

/** Why a status is to be expected, if it is. */
function whyExpected(resource: Resource, context: Context, { reports }: KindConventions): string | undefined {
  if (reports !== undefined) return reports ? `Its operator writes a status on every ${resource.kind}` : undefined;
  if (Array.isArray(at(resource.body, 'status', 'conditions'))) return 'Its list of conditions is empty';
  if (hasStatus(resource)) return undefined;
  const siblings = context.all(kindOf(resource.apiVersion, resource.kind));
  if (siblings.slice(0, MOST_SIBLINGS).some(hasStatus)) return `Other objects of kind ${resource.kind} have a status`;
  return isDefinedToReport(resource, context) ? 'Its CRD has a Ready column or conditions' : undefined;
}

/** What a status holds that no convention explains. */
function unreadPart({ body }: Resource): string | undefined {
  const word = ['phase', 'state', 'status', 'health'].find((key) => textAt(body, 'status', key));
  if (word) return `${word}: ${textAt(body, 'status', word)}`;
  const [condition] = listAt(body, 'status', 'conditions');
  return condition === undefined ? undefined : `condition ${textAt(condition, 'type') ?? 'without a type'}`;
}

/** For an object whose status says nothing, and that owns nothing to be judged by. */
export function readSilence(resource: Resource, context: Context, conventions: KindConventions): Finding {
  const unread = unreadPart(resource);
  if (unread && !conventions.reports) {
    return {
      state: 'silent',
      reason: 'StatusUnclear',
      message: `Its status does not say whether it works (${unread})`,
    };
  }
  const expected = whyExpected(resource, context, conventions);
  const lack = hasStatus(resource) ? 'Its status does not say whether it works' : 'Has no status';
  if (!expected)
    return { state: 'silent', reason: 'NoStatus', message: `${lack}, and it owns nothing that shows that it works` };
  const warnings = warningsSince(context.events(), changedAt(resource)).slice(-1).map(describeEvent);
  return {
    state: 'slow',
    reason: 'NotReconciled',
    message: 'Its operator has not said yet whether it works',
    evidence: [...warnings, unread ? `Its status has only ${unread}` : expected],
    fix: operatorFix(resource, context),
  };
}
