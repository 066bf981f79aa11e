import { createContext, Script } from 'node:vm';

/** Gives what the work returns, or nothing if it had to be cut off. */
export type Watchdog = <Result>(timeLimit: number, work: () => Result) => Result | undefined;

/**
 * `node:vm` is no sandbox here. It is the one way to end synchronous work from outside, wherever it is: no `pcall` or
 * `catch` sees it, and it reaches into a pattern match.
 */
export function createWatchdog(): Watchdog {
  const slot: { work?: () => void } = createContext({});
  const script = new Script('work()');
  return <Result>(timeLimit: number, work: () => Result): Result | undefined => {
    let result: Result | undefined;
    slot.work = (): void => {
      result = work();
    };
    try {
      script.runInContext(slot, { timeout: timeLimit });
    } catch (error) {
      if ((error as { code?: unknown } | undefined)?.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    } finally {
      slot.work = undefined;
    }
    return result;
  };
}
