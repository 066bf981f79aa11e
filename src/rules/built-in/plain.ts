import type { Finding } from '../finding.ts';
import type { Rule } from '../rule.ts';

export const EXISTS: Finding = { state: 'working', reason: 'Exists', message: 'Exists; it is plain configuration' };

/** For Kubernetes' own kinds that have no health to report. */
export const plainRule: Rule = { name: 'configuration', kinds: [], read: () => EXISTS };
