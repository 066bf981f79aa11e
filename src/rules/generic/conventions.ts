import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import type { Finding, Fix, Link } from '../finding.ts';
import type { Context } from '../rule.ts';
import type { Signal, SignalLevel } from './signal.ts';

export type DeclaredLevel = SignalLevel | 'ignore';

/** Where some kinds differ from the general rule. Whatever is left out is read as for any custom resource. */
export interface KindConventions {
  /** It needs no status: with none that says anything, it is Healthy. Other catalogued kinds must report. */
  configuration?: boolean;
  /** False for a kind that some versions of its operator never write a status for. */
  reports?: boolean;
  /** Conditions that must be present before it is ready. */
  requires?: readonly string[];
  /** By `Type=Status/Reason`, `Type=Status`, `Type` or `*`. The closest fit wins. */
  conditions?: Readonly<Record<string, DeclaredLevel>>;
  /** By dotted path under `status`, then by value or `*`. With this, no other field is read by convention. */
  fields?: Readonly<Record<string, Readonly<Record<string, DeclaredLevel>>>>;
  /** The operator's own words on those fields, where it does not keep them in a `message` beside them. */
  explanation?(resource: Resource): string | undefined;
  /** Where `observedGeneration` may stay behind for good, or is not moved by an attempt that fails. */
  generation?: 'lags' | 'moves-on-success';
  /** Whatever else its status says. */
  signals?(resource: Resource, context: Context): Signal[];
  /** Names what pauses it, in place of the usual fields and annotations. */
  pausedBy?(resource: Resource): string | undefined;
  /** Goes ahead of everything else in the status. With no finding, the reading goes on. */
  read?(resource: Resource, context: Context): Finding | undefined;
  /** What it cannot be reconciled without. While it is unhealthy, one that failed or is absent is the cause. */
  dependencies?(resource: Resource, context: Context): Ref[];
  links?(resource: Resource, context: Context, finding: Finding): Link[];
  /** False where what it owns has no bearing on it, or `links` covers that. */
  owns?: boolean;
  /** Workloads that carry its name in a label of its operator count as owned. */
  labelled?: boolean;
  /** Its operator reports failures in Warning events only, so they are fetched even while it looks healthy. */
  warnsInEvents?: boolean;
  /** Has the last word on the finding, for what nothing above can say. */
  amend?(finding: Finding, resource: Resource, context: Context): Finding;
  /** The next step when it reports a fault. */
  fix?(resource: Resource, context: Context): Fix;
}
