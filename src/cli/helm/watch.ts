/** Helm says nothing while a hook or --wait is stuck. This says why, and decides nothing. */

import { pause } from '../../async/abort.ts';
import { HELM_RELEASE } from '../../graph/record-kinds.ts';
import { getObject } from '../../kube/objects.ts';
import { messageOf } from '../../model/errors.ts';
import type { Ref } from '../../model/ref.ts';
import type { Report } from '../../model/report.ts';
import { rankCauses } from '../../model/root-causes.ts';
import { SECOND } from '../../model/time.ts';
import { CONFIG_MAPS, SECRETS } from '../../objects/core-types.ts';
import type { Query } from '../../observe/targets.ts';
import { runWait, type WaitRequest } from '../../wait/run-wait.ts';
import { changeLines } from '../terminal/waiting/change-lines.ts';
import { type HelmRelease, queryForObjects, queryForRelease } from './release.ts';

export interface Watch extends Omit<WaitRequest, keyof Query | 'timeout'> {
  /** The revision that Helm is about to make. */
  next: number;
  /** Helm has --wait, so an object that it did not change can hold it up too. */
  waitsForAll: boolean;
  signal: AbortSignal;
}

/** Helm has written its objects by then, so their failures are no longer those of the revision before. */
const WRITTEN_AFTER = 15 * SECOND;

export const isRelease = ({ kind }: Ref): boolean => kind === HELM_RELEASE.kind;

/** The release itself is pending only because Helm still runs, and what Helm has not created yet is not missing. */
function withoutRelease(report: Report): Report {
  const resources = report.resources
    .flatMap((verdict) => (isRelease(verdict) ? verdict.children : verdict))
    .filter(({ ignored, status }) => !ignored && status !== 'Missing');
  return { ...report, resources, causes: rankCauses({ resources, now: report.now }) };
}

/** Runs until the signal. Gives the last report that named a fault, as Helm may delete the evidence before it exits. */
export async function watchHelm(release: HelmRelease, watch: Watch): Promise<Report | undefined> {
  const { next, waitsForAll, signal, ...request } = watch;
  const display = changeLines(process.stderr);
  let telling: Report | undefined;
  const onChange = (whole: Report): void => {
    const report = withoutRelease(whole);
    if (
      report.causes.some(({ severity, diagnosis }) => severity === 'failure' || (severity === 'suspect' && diagnosis))
    )
      telling = report;
    display.show(report, undefined);
  };
  const follow = (query: Query, timeout: number): ReturnType<typeof runWait> =>
    runWait(release.client, { ...request, ...query, timeout, failFast: false, probe: false, signal, onChange });
  try {
    const storage = release.env.HELM_DRIVER?.startsWith('configmap') ? CONFIG_MAPS : SECRETS;
    const record = { namespace: release.namespace, name: `sh.helm.release.v1.${release.name}.v${next}` };
    while (!(await getObject(release.client, storage, record, { metadataOnly: true, signal })))
      await pause(SECOND / 4, [signal]);
    const query = queryForRelease(release);
    const { outcome } = await follow(query, waitsForAll ? WRITTEN_AFTER : Infinity);
    if (outcome === 'timeout') {
      const { targets } = await queryForObjects({ ...release, signal });
      await follow({ ...query, targets: [...query.targets, ...targets] }, Infinity);
    }
  } catch (error) {
    // Nothing that goes wrong here may end Helm halfway.
    if (!signal.aborted) display.warn(`Cannot follow the release while Helm runs: ${messageOf(error)}`);
  } finally {
    display.close();
  }
  return telling;
}
