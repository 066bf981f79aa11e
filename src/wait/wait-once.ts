import { onAbort } from '../async/abort.ts';
import type { KubeClient } from '../kube/client.ts';
import { ClusterError, InputError } from '../model/errors.ts';
import { formatDuration, MINUTE } from '../model/time.ts';
import type { Selection } from '../observe/targets.ts';
import type { RuleBook } from '../rules/rule-book.ts';
import type { Settings } from '../rules/settings.ts';
import { FIRST_LOOK, observeForWaits, type Waited, type WaitOptions, waitFor } from './wait.ts';

export interface WaitOnceOptions extends WaitOptions {
  rules: RuleBook;
  settings: Settings;
  timeout: number;
  /** The commit that the Argo CD Applications among the targets must have synced. */
  revision?: string;
}

function revisionFor({ targets }: Selection, { revision, forDeletion }: WaitOnceOptions): Settings['revision'] {
  if (revision === undefined) return undefined;
  // An unset variable in a pipeline must not turn into a wait for any revision.
  if (revision.trim() === '') throw new InputError('The revision is empty');
  const applications = targets.flatMap((target) => {
    const isApplication = /^(app|apps|applications?)(\..*argoproj(\.io)?)?$/i.test(
      'spelling' in target ? target.spelling : target.kind,
    );
    return isApplication ? (target.name ?? []) : [];
  });
  if (applications.length === 0 || forDeletion)
    throw new InputError('A revision goes with waiting for an Argo CD Application by name, such as application/shop');
  return { wanted: revision.trim(), applications };
}

/** The timeout and the signal cover the first contact too. False if the signal ended it. */
async function makeContact(client: KubeClient, { timeout, signal }: WaitOnceOptions): Promise<boolean> {
  const limit = Math.max(FIRST_LOOK, Math.min(timeout, 10 * MINUTE));
  const ended = new AbortController();
  const timer = setTimeout(
    () => ended.abort(new ClusterError(`${client.server} did not answer within ${formatDuration(limit)}`)),
    limit,
  );
  const stopListening = onAbort([signal], (reason) => ended.abort(reason));
  try {
    await client.discover({ signal: ended.signal });
    return true;
  } catch (error) {
    if (signal?.aborted) return false;
    throw error;
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

/** One wait, with watches of its own. */
export async function waitOnce(client: KubeClient, selection: Selection, options: WaitOnceOptions): Promise<Waited> {
  const started = performance.now();
  const settings = { ...options.settings, revision: revisionFor(selection, options) };
  if (!(await makeContact(client, options)))
    return { outcome: 'stopped', judgements: [], now: client.now(), warnings: [] };
  const observer = await observeForWaits(client, {
    rules: options.rules,
    settings,
    everywhere: selection.namespace === undefined,
  });
  try {
    return await waitFor(observer, selection, { ...options, timeout: options.timeout - (performance.now() - started) });
  } finally {
    observer.close();
  }
}
