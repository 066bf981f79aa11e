import { guessedType } from '../graph/guessed-type.ts';
import type { Resource } from '../model/resource.ts';
import { resolveResourceArg } from '../model/resource-type.ts';
import { type Labels, selects } from '../model/selector.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { matchesGlob } from '../syntax/glob.ts';

export type Lifecycle = 'task' | 'service';

/** Picks objects. Every field that is given must match; `*` in a name or namespace is any text. */
export interface Match {
  kind?: string;
  name?: string;
  namespace?: string;
  labels?: Labels;
  reason?: string;
}

/** Says what an annotation would, for objects that cannot be annotated. The last match wins. */
export interface Override {
  match: Match;
  /** In milliseconds, or Infinity. */
  deadline?: number;
  lifecycle?: Lifecycle;
  ignore?: boolean;
}

export interface Settings {
  /** The user's deadline, ahead of the objects' own. In milliseconds, or Infinity. */
  deadline?: number;
  grace: number;
  settle: number;
  /** A container with no probe must stay up for `settle` after its first start too, not only after a crash. */
  settlesFirstStart: boolean;
  /** Webhooks, APIServices and CRDs are Healthy only once they have been probed. */
  probes: boolean;
  /** CronJob runs from before this time are shown but do not count. */
  runsSince?: number;
  /** The commit or chart version that these objects of Argo CD and Flux must have delivered. */
  revision?: {
    wanted: string;
    applications: readonly string[];
    kustomizations?: readonly string[];
    helmReleases?: readonly string[];
  };
  overrides: readonly Override[];
  /** The kubeconfig context to name in suggested commands. */
  context?: string;
}

export const DEFAULT_DEADLINE = 10 * MINUTE;

export const DEFAULT_SETTINGS: Settings = {
  grace: 20 * SECOND,
  settle: 10 * SECOND,
  settlesFirstStart: false,
  probes: false,
  overrides: [],
};

export type Matchable = Pick<Resource, 'apiVersion' | 'group' | 'kind' | 'namespace' | 'name' | 'metadata'>;

export function matches(match: Match, resource: Matchable, reason?: string): boolean {
  return (
    (match.kind === undefined || resolveResourceArg(match.kind, [guessedType(resource)]).length > 0) &&
    (match.name === undefined || matchesGlob(match.name, resource.name)) &&
    (match.namespace === undefined || matchesGlob(match.namespace, resource.namespace ?? '')) &&
    (match.reason === undefined || match.reason === reason) &&
    selects({ matchLabels: match.labels }, resource.metadata.labels)
  );
}

export function overrideFor<Key extends keyof Override>(
  key: Key,
  { overrides }: Settings,
  resource: Matchable,
  reason?: string,
): Override | undefined {
  return overrides.findLast((override) => override[key] !== undefined && matches(override.match, resource, reason));
}
