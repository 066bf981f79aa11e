import { labelOf } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { latest, timeOf } from '../../../model/time.ts';
import { at, listAt, textAt } from '../../../model/untrusted.ts';
import { count, listing, shellWord } from '../../../model/wording.ts';
import { conditionsOf } from '../../conditions.ts';
import type { Finding, Link, LinkRole } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { isAheadOfStatus } from './compared-to.ts';
import { sightOf } from './destination.ts';
import { argocd, readDrift, readOperation } from './operation.ts';
import { type Managed, managedBy, mayAwaitPodExit, otherCluster, reportedHealth, whyArgoDiffers } from './resources.ts';
import { readEarlierRevision, wantedRevision } from './revision.ts';

const REMEDIES = new Map([
  ['InvalidSpecError', 'Correct the project, source or destination'],
  ['SyncError', 'Restore its manifests, or correct the source or sync policy,'],
]);

/** Its conditions have no status: each that is present holds. `SyncError` repeats a failed operation, unless a sync was skipped. */
function readConditions(application: Resource, context: Context): Finding | undefined {
  const hasOperation = at(application.body, 'status', 'operationState') !== undefined;
  const errors = conditionsOf(application.body).filter(
    ({ type, message }) =>
      type.endsWith('Error') && !(type === 'SyncError' && hasOperation && !message?.startsWith('Skipping')),
  );
  const error = errors.find(({ type }) => type === 'InvalidSpecError') ?? errors[0];
  if (!error) return undefined;
  const isInvalid = error.type === 'InvalidSpecError';
  const instruction =
    REMEDIES.get(error.type) ?? 'Give Argo CD access to the repository, fix its manifests, or correct the source';
  return {
    state: isInvalid ? 'blocked' : 'struggling',
    reason: 'ReconcileError',
    message: `${error.type}: ${error.message ?? 'no message'}`,
    since: error.since,
    evidence: errors.map(({ type }) => `Condition ${type}`),
    fix: editFix(instruction, application, context),
  };
}

/** Until its manifests are rendered to the branch that it syncs from, it stays in sync with the old ones. */
function readHydration(application: Resource): Finding | undefined {
  const operation = at(application.body, 'status', 'sourceHydrator', 'currentOperation');
  const phase = at(application.body, 'spec', 'sourceHydrator') && textAt(operation, 'phase');
  if (phase !== 'Failed' && phase !== 'Hydrating') return undefined;
  const since = timeOf(at(operation, 'startedAt'));
  if (phase === 'Hydrating')
    return { state: 'slow', reason: 'Syncing', message: 'Its source is being hydrated', since };
  return {
    state: 'struggling',
    reason: 'ReconcileError',
    message: `Its source cannot be hydrated: ${textAt(operation, 'message') ?? 'no message'}`,
    since,
    fix: {
      text: "Fix its dry source, or Argo CD's permission to push, and refresh it",
      command: `${argocd('get', application)} --refresh`,
    },
  };
}

function readChangedSource(application: Resource): Finding | undefined {
  if (!isAheadOfStatus(application)) return undefined;
  return {
    state: 'slow',
    reason: 'NotObserved',
    message: 'Argo CD has not yet looked at its changed source or destination',
    fix: {
      text: 'Check that the application controller is running, and refresh it',
      command: `${argocd('get', application)} --refresh`,
    },
  };
}

const ARGO_HEALTH: Record<string, Pick<Finding, 'state' | 'reason' | 'repeated'>> = {
  Healthy: { state: 'working', reason: 'Ready' },
  Suspended: { state: 'suspended', reason: 'Paused' },
  Progressing: { state: 'slow', reason: 'NotReady' },
  Degraded: { state: 'struggling', reason: 'Unhealthy', repeated: true },
  Missing: { state: 'blocked', reason: 'NotFound' },
};

function checkThroughArgoCd({ namespace, name }: Resource): string {
  const words = ['verdict', 'check', `application/${name}`, '--argocd', ...(namespace ? ['-n', namespace] : [])];
  return words.map(shellWord).join(' ');
}

function readHealth(application: Resource, managed: readonly Managed[]): Finding {
  const reported = reportedHealth(application, managed);
  if (!reported)
    return { state: 'working', reason: 'Ready', message: `Is in sync, with ${count(managed.length, 'resource')}` };
  const { health, about } = reported;
  const cluster = otherCluster(application);
  const unseen = about.length > 0 ? listing(about.map(({ ref }) => labelOf(ref))) : 'its resources';
  const { status } = application.body;
  // Newer versions name the resources that caused the last change of health.
  const causes = health === textAt(status, 'health', 'status') ? textAt(status, 'health', 'message') : undefined;
  const changed =
    timeOf(at(status, 'health', 'lastTransitionTime')) ?? timeOf(at(status, 'operationState', 'finishedAt'));
  return {
    ...((Object.hasOwn(ARGO_HEALTH, health) ? ARGO_HEALTH[health] : undefined) ?? {
      state: 'unknown',
      reason: 'NotSeen',
    }),
    message: `Argo CD says ${health} (unverified: ${cluster ? `it deploys to ${cluster}` : `${unseen} could not be seen`})${causes ? `: ${causes}` : ''}`,
    since: latest([changed, timeOf(at(listAt(status, 'history').at(-1), 'deployedAt'))]),
    inconclusive: health === 'Progressing' && mayAwaitPodExit(managed),
    evidence: about
      .slice(0, 3)
      .map(({ ref, message }) => `${labelOf(ref)} is ${health}${message ? `: ${message}` : ''}`),
    fix: {
      text: `Check ${unseen} ${cluster ? 'in that cluster' : 'as a user who may read that'}, or ask Argo CD`,
      command: sightOf(application) === 'seen' ? argocd('get', application) : checkThroughArgoCd(application),
    },
  };
}

/** What a sync has yet to create is not missing. */
function linkTo({ ref, live, isOutOfSync }: Managed, { reason }: Finding): Link[] {
  if (!live && (isOutOfSync || reason === 'Syncing')) return [];
  // Where Argo CD only says that something is wrong, a failure that we can see is the better answer.
  const roles: LinkRole[] = reason === 'Unhealthy' || reason === 'NotReady' ? ['needs', 'explains'] : ['needs'];
  return roles.map((role) => ({ to: live ?? ref, role }));
}

export function readApplication(application: Resource, context: Context): Finding | undefined {
  if (application.metadata.annotations?.['argocd.argoproj.io/skip-reconcile'] === 'true') {
    return {
      state: 'suspended',
      reason: 'Paused',
      message: 'Is paused by the annotation argocd.argoproj.io/skip-reconcile',
    };
  }
  const health = textAt(application.body, 'status', 'health', 'status');
  const error = readConditions(application, context);
  const earlier = error ? undefined : readEarlierRevision(application, context);
  if (earlier) return earlier;
  const trouble = error ?? readChangedSource(application) ?? readOperation(application) ?? readHydration(application);
  if (!trouble && !health && !textAt(application.body, 'status', 'sync', 'status')) return undefined;

  const managed = managedBy(application, context);
  const reported = readHealth(application, managed);
  const finding = trouble ?? (reported.repeated ? reported : (readDrift(application, managed, context) ?? reported));
  // What the wanted revision has yet to replace says nothing about it.
  const relevant = managed.filter(
    ({ isOutOfSync }) => !isOutOfSync || wantedRevision(application, context) === undefined,
  );
  const links = otherCluster(application) === undefined ? relevant.flatMap((one) => linkTo(one, finding)) : [];
  const warnings = conditionsOf(application.body).filter(({ type }) => type.endsWith('Warning'));
  return {
    ...finding,
    links: [...(finding.links ?? []), ...links],
    notes: warnings.length > 0 ? warnings.slice(0, 3).map(({ type, message }) => `${type}: ${message}`) : undefined,
    otherOpinion: health ? { by: 'Argo CD', status: health, why: whyArgoDiffers(managed) } : undefined,
  };
}
