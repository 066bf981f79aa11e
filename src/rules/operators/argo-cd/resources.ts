import { isMetadataOnly } from '../../../graph/built-in-kinds.ts';
import { kindOf } from '../../../graph/kind.ts';
import { groupKindOf, labelOf, type Ref } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { at, flagAt, listAt, textAt } from '../../../model/untrusted.ts';
import { listing } from '../../../model/wording.ts';
import type { Context } from '../../rule.ts';
import { clusterOf, sightOf } from './destination.ts';

/** One entry of an Application's `status.resources`. */
export interface Managed {
  ref: Ref;
  isOutOfSync: boolean;
  /** Argo CD's word. From version 3.0 it is not written by default. */
  health?: string;
  message?: string;
  live?: Resource;
  /** It is either live or provably absent. */
  isSeen: boolean;
}

/** The destination, unless the objects beside the Application are from that cluster. */
export function otherCluster(application: Resource): string | undefined {
  const cluster = clusterOf(application.body);
  const sight = sightOf(application) ?? (cluster === 'in-cluster' ? 'seen' : 'unseen');
  return sight === 'seen' ? undefined : cluster;
}

export function refOfEntry(entry: unknown): Ref[] {
  const [group, version = 'v1', kind, namespace, name] = ['group', 'version', 'kind', 'namespace', 'name'].map((key) =>
    textAt(entry, key),
  );
  return kind && name ? [{ apiVersion: group ? `${group}/${version}` : version, kind, namespace, name }] : [];
}

/** Hooks and what only waits to be pruned are no part of what should be running. */
export function isWanted(entry: unknown): boolean {
  return !flagAt(entry, 'hook') && !flagAt(entry, 'requiresPruning');
}

export function managedBy(application: Resource, context: Context): Managed[] {
  const isHere = otherCluster(application) === undefined;
  return listAt(application.body, 'status', 'resources')
    .filter(isWanted)
    .flatMap((entry) =>
      refOfEntry(entry).map((ref): Managed => {
        const kind = kindOf(ref.apiVersion, ref.kind);
        const live = isHere ? context.get(kind, ref.name, ref.namespace) : undefined;
        return {
          ref,
          isOutOfSync: textAt(entry, 'status') === 'OutOfSync',
          health: textAt(entry, 'health', 'status'),
          message: textAt(entry, 'health', 'message'),
          live,
          isSeen: live !== undefined || (isHere && context.isListed(kind, ref.namespace)),
        };
      }),
    );
}

const WORST_FIRST = ['Degraded', 'Missing', 'Unknown', 'Progressing', 'Suspended', 'Healthy'];

/** Argo CD's word on what could not be seen, if any of that has a health. */
export function reportedHealth(
  application: Resource,
  managed: readonly Managed[],
): { health: string; about: Managed[] } | undefined {
  const isConfiguration = ({ ref }: Managed): boolean => ref.kind === 'ConfigMap' || isMetadataOnly(groupKindOf(ref));
  const unseen = managed.filter((one) => !one.isSeen && !isConfiguration(one));
  const overall = textAt(application.body, 'status', 'health', 'status') ?? 'Unknown';
  if (otherCluster(application) !== undefined || managed.length === 0) {
    return { health: overall, about: unseen.filter(({ health }) => health === overall) };
  }
  if (unseen.length === 0) return undefined;
  // Argo CD leaves ignored resources out of the overall health, so that is the worst that any of them can count for.
  if (overall === 'Healthy' || !managed.some(({ health }) => health)) return { health: overall, about: unseen };
  const health = WORST_FIRST.find((word) => unseen.some((one) => one.health === word)) ?? 'Healthy';
  return { health, about: unseen.filter((one) => (one.health ?? 'Healthy') === health) };
}

const isExpectedToExit = ({ live }: Managed): boolean =>
  /^(Never|OnFailure)$/.test(String(at(live?.body, 'spec', 'restartPolicy')));

/** Argo CD calls a working pod Progressing for as long as it does not exit, so there that word proves nothing. */
export function mayAwaitPodExit(managed: readonly Managed[]): boolean {
  const isPod = ({ ref }: Managed): boolean => ref.kind === 'Pod' && ref.apiVersion === 'v1';
  const named = managed.filter(({ isSeen, health }) => !isSeen && health === 'Progressing');
  if (named.length > 0) return named.every(isPod);
  return managed.some((one) => isPod(one) && (!one.isSeen || isExpectedToExit(one)));
}

/** Why Argo CD finds fault with resources that work. */
export function whyArgoDiffers(managed: readonly Managed[]): string {
  const doubted = managed.filter(({ health, live }) => live && health !== 'Healthy');
  const pod = doubted.find(isExpectedToExit);
  if (pod) {
    const policy = textAt(pod.live?.body, 'spec', 'restartPolicy');
    return `${labelOf(pod.ref)} is a service that works; Argo CD waits for every pod with restartPolicy ${policy} to exit`;
  }
  const named = doubted.filter(({ health }) => health).map(({ ref }) => labelOf(ref));
  return `nothing is wrong with ${named.length > 0 ? listing(named) : 'the resources that it manages'}`;
}
