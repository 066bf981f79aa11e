export { type AssessOptions, assess } from './library/assess.ts';
export { loadRules } from './library/load-rules.ts';
export type { UserRules } from './library/user-rules.ts';
export type { Ref } from './model/ref.ts';
export type { Cause, Patience, Report, Status, Verdict } from './model/report.ts';
