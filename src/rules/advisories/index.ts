/** What works, but is wrong or about to break. docs/reference/advisories.md says when each is given, and when not. */

import type { Kind } from '../../graph/kind.ts';
import { KindMap } from '../../graph/kind-map.ts';
import { NODE } from '../../graph/kinds/cluster.ts';
import { INGRESS, SERVICE } from '../../graph/kinds/network.ts';
import { POD } from '../../graph/kinds/pods.ts';
import { CRON_JOB, DAEMON_SET, DEPLOYMENT, DISRUPTION_BUDGET, STATEFUL_SET } from '../../graph/kinds/workloads.ts';
import type { Resource } from '../../model/resource.ts';
import type { Advisory, Finding } from '../finding.ts';
import type { Context } from '../rule.ts';
import { findBlockedEvictions, findBlockingBudget } from './blocked-drain.ts';
import { findForgottenDns, findUnreachableService } from './blocking-policies.ts';
import { findMissingConfiguration } from './missing-configuration.ts';
import { findRecentRestarts } from './recent-restarts.ts';
import { findStaleConfiguration } from './stale-configuration.ts';
import { findMissingTlsSecrets } from './tls-secret.ts';
import { findWideSelector } from './wide-selector.ts';
import { isTurnedOff, type Workload } from './workload.ts';

type Check<Subject> = (resource: Subject, context: Context) => Advisory[];

interface Checks<Subject> {
  /** These read no status, so they work on manifests too. */
  ofSpec?: Check<Subject>[];
  ofStatus?: Check<Subject>[];
  /** They hold whatever else is wrong with the object. Otherwise they would repeat its failure. */
  always?: true;
}

const CHECKS = new KindMap<Checks<Resource>>();

function register<Body>(kind: Kind<Body>, checks: Checks<Resource<NoInfer<Body>>>): void {
  CHECKS.set(kind, checks as Checks<Resource>);
}

const findInTemplate: Check<Workload> = (workload, context) =>
  isTurnedOff(workload) ? [] : [...findMissingConfiguration(workload, context), ...findForgottenDns(workload, context)];

register(DEPLOYMENT, { ofSpec: [findInTemplate], ofStatus: [findStaleConfiguration] });
register(STATEFUL_SET, { ofSpec: [findInTemplate], ofStatus: [findStaleConfiguration] });
register(DAEMON_SET, { ofSpec: [findInTemplate], ofStatus: [findStaleConfiguration] });
register(CRON_JOB, { ofSpec: [findInTemplate] });
register(POD, { ofStatus: [findRecentRestarts] });
register(SERVICE, { ofSpec: [findWideSelector, findUnreachableService] });
register(INGRESS, { ofSpec: [findMissingTlsSecrets], always: true });
register(DISRUPTION_BUDGET, { ofStatus: [findBlockingBudget] });
register(NODE, { ofStatus: [findBlockedEvictions], always: true });

/** For an object that is not applied yet. A Service is checked against the pods in the graph, which may be stand-ins. */
export function specAdvisories(resource: Resource, context: Context): Advisory[] {
  return (CHECKS.get(resource)?.ofSpec ?? []).flatMap((check) => check(resource, context.ifAllowed()));
}

export function advisoriesOf(resource: Resource, { state, reason }: Finding, context: Context): Advisory[] {
  const checks = CHECKS.get(resource);
  if (!checks || resource.malformed || resource.metadata.deletionTimestamp) return [];
  const isAtWork = state === 'working' && reason !== 'Completed';
  // Asked while it is still on its way too, so that a wait has the answers by the time that it could pass.
  const found = specAdvisories(resource, context);
  if (!isAtWork && !checks.always) return [];
  return [...found, ...(checks.ofStatus ?? []).flatMap((check) => check(resource, context.ifAllowed()))];
}
