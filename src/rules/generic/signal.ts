import type { Condition } from '../conditions.ts';

/** What one piece of a status means. */
export type SignalLevel =
  /** Failed for good. */
  | 'failed'
  /** Paused or stopped on purpose. */
  | 'paused'
  /** Lacks something, or was refused. */
  | 'blocked'
  /** An error that the operator retries. */
  | 'error'
  /** A change is under way. */
  | 'busy'
  /** Called unhealthy, with no error named. A slow start can look the same. */
  | 'unhealthy'
  /** Just not ready. */
  | 'unready'
  /** A task that is running. */
  | 'running'
  /** The operator itself cannot tell. */
  | 'unknown'
  | 'done'
  | 'idle'
  | 'ready';

/** The first that is present decides. */
export const SIGNAL_LEVELS: readonly SignalLevel[] = [
  'failed',
  'paused',
  'blocked',
  'error',
  'busy',
  'unhealthy',
  'unready',
  'running',
  'unknown',
  'done',
  'idle',
  'ready',
];

/** One thing that a status says. */
export interface Signal {
  level: SignalLevel;
  /** The field as written, such as `Ready=False (Creating)` or `phase: Failed`. */
  source: string;
  /** The operator's own explanation. */
  text?: string;
  since?: number;
  /** The condition, or the field, that it was read from. */
  condition?: Condition;
  field?: { name: string; value: string };
  /** For a count: how many of the wanted replicas are not ready. */
  shortfall?: number;
  /** About a part or a side issue, so it does not overrule a status that says that the whole works. */
  minor?: boolean;
}

export function isHealthyLevel(level: SignalLevel): boolean {
  return level === 'ready' || level === 'done' || level === 'idle';
}

export function isFault(level: SignalLevel | undefined): level is 'failed' | 'blocked' | 'error' {
  return level === 'failed' || level === 'blocked' || level === 'error';
}

/** By level, then one with an explanation, then one about the whole object. */
const byStrength = (a: Signal, b: Signal): number =>
  SIGNAL_LEVELS.indexOf(a.level) - SIGNAL_LEVELS.indexOf(b.level) ||
  Number(!a.text) - Number(!b.text) ||
  Number(a.minor ?? false) - Number(b.minor ?? false);

/** The signals that count, strongest first. */
export function weigh(signals: readonly Signal[]): Signal[] {
  const major = signals.filter(({ minor }) => !minor);
  const isUnhealthy = major.some(({ level }) => !isHealthyLevel(level) && level !== 'running');
  const explains = ({ level, minor }: Signal): boolean =>
    !minor || (isUnhealthy && (isFault(level) || level === 'busy'));
  return signals.filter((signal) => major.length === 0 || explains(signal)).sort(byStrength);
}
