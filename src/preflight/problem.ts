import type { Manifest } from '../plan/plan.ts';
import type { Advisory } from '../rules/finding.ts';

/** Why an object of the source would not work on this cluster. */
export interface Problem extends Omit<Advisory, 'blames' | 'confirmed'> {
  manifest: Manifest;
  /** Why it may work all the same. A problem that has this is only an advisory. It is empty where the message says it all. */
  doubt?: string;
}
