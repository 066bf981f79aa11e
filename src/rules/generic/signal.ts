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
  /** Called unwell, with no error named. A slow start can look the same. */
  | 'unhealthy'
  /** Just not ready. */
  | 'unready'
  /** A task at work. */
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
  /** About a part or a side issue, so it does not overrule a status that says that the whole is well. */
  minor?: boolean;
}

export function isHealthyLevel(level: SignalLevel): boolean {
  return level === 'ready' || level === 'done' || level === 'idle';
}

export function isFault(level: SignalLevel | undefined): level is 'failed' | 'blocked' | 'error' {
  return level === 'failed' || level === 'blocked' || level === 'error';
}

/** The signals that count, strongest first. */
export function weigh(signals: readonly Signal[]): Signal[] {
  const major = signals.filter(({ minor }) => !minor);
  const isUnwell = major.some(({ level }) => !isHealthyLevel(level) && level !== 'running');
  const explains = ({ level, minor }: Signal): boolean => !minor || (isUnwell && (isFault(level) || level === 'busy'));
  const rank = ({ level, minor, text }: Signal): number =>
    SIGNAL_LEVELS.indexOf(level) * 4 + (text ? 0 : 2) + (minor ? 1 : 0);
  return signals.filter((signal) => major.length === 0 || explains(signal)).sort((a, b) => rank(a) - rank(b));
}
