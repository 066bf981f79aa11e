/** A release's values: reusing them, and noticing when an apply would drop some. */

import { InputError } from '../model/errors.ts';
import type { Fields } from '../model/untrusted.ts';
import { listing } from '../model/wording.ts';
import type { Source } from '../plan/source.ts';
import { droppedValues, mergeValues, type Values } from '../plan/values.ts';
import { lastDeployed, type ReleaseRecord } from '../releases/record.ts';
import { findOthersObjects, newRevision } from './runner/choose-revision.ts';
import { compile } from './runner/compile.ts';
import type { Session } from './session.ts';
import { fetchHelmRelease, readRendering } from './store/record-store.ts';
import { otherOwnerOf } from './write/ownership.ts';

export const valuesFrom = (tree: Fields): Values => ({ files: [JSON.stringify(tree)], settings: [] });

export function notRecorded({ name, revision }: ReleaseRecord): string {
  return `Revision ${revision} of release ${name} was deployed by an older Verdict, which did not record its values`;
}

/** Those of the Helm release of the same name, or else of the one that owns the chart's objects. */
async function findHelmValues(session: Session, source: Source): Promise<Fields | undefined> {
  const { client, release } = session;
  const namesake = await fetchHelmRelease(client, release);
  if (namesake) return namesake.values;
  const compiled = await compile(session, source, { ...newRevision([]), event: 'upgrade' }, [], true);
  const owners = (await findOthersObjects(session, compiled)).map((live) => otherOwnerOf(live, release));
  const owner = owners.find((each) => each?.tool === 'helm');
  if (!owner) return undefined;
  const found = await fetchHelmRelease(client, { name: owner.name, namespace: owner.namespace ?? release.namespace });
  if (!found)
    throw new InputError(
      `Helm has no record of ${owner.name} in a Secret or ConfigMap, so its values cannot be reused`,
    );
  return found.values;
}

async function findBaseValues(session: Session, source: Source, history: ReleaseRecord[]): Promise<Values | undefined> {
  const { adopt, isDiff } = session.options;
  const deployed = lastDeployed(history);
  const helm = !deployed && (adopt || isDiff) ? await findHelmValues(session, source) : undefined;
  if (helm) return valuesFrom(helm);
  const record = deployed ?? history.at(-1);
  if (!record || record.source.digest === source.digest) return undefined;
  const { values } = await readRendering(session.client, record);
  if (values || record.source.kind !== 'helm') return values;
  throw new InputError(`${notRecorded(record)}. Give all values this time, without --reuse-values`);
}

/** The source as `--reuse-values` makes it. The flags are for the release that the user named, not for its children. */
export async function withReusedValues(session: Session, source: Source, history: ReleaseRecord[]): Promise<Source> {
  const { reuseValues, resetValues, parents } = session.options;
  if (parents?.length) return source;
  if (source.kind === 'kudo' && resetValues)
    throw new InputError('A KUDO package always keeps its parameters. Set one back with -p, not with --reset-values');
  if (!reuseValues || source.kind === 'kudo') return source;
  if (!source.withBaseValues) throw new InputError(`--reuse-values is for a chart, and ${source.identity} is not one`);
  const base = await findBaseValues(session, source, history);
  return base ? { ...source, ...source.withBaseValues(base) } : source;
}

/** A bare `helm upgrade` keeps the values, so users expect the same here. */
export async function warnOfDroppedValues(
  session: Session,
  source: Source,
  history: readonly ReleaseRecord[],
): Promise<void> {
  const deployed = lastDeployed(history);
  if (!deployed || !source.withBaseValues || !source.values || session.options.resetValues) return;
  const { values } = await readRendering(session.client, deployed);
  const dropped = values ? droppedValues(mergeValues(values), mergeValues(source.values)) : [];
  if (dropped.length === 0) return;
  const message =
    `Revision ${deployed.revision} set ${listing(dropped, 10)}, and this apply does not, so the chart's defaults apply. ` +
    'Keep earlier values with --reuse-values, or confirm with --reset-values';
  session.emit({ type: 'warning', message });
}
