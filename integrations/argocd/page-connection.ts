import { type ArgoConnection, ArgoRefusal, type ArgoRequest, parsed } from '../../src/argocd/api.ts';
import { ServerClock } from '../../src/kube/http/server-clock.ts';
import { ClusterError } from '../../src/model/errors.ts';
import { SECOND } from '../../src/model/time.ts';
import { textAt } from '../../src/model/untrusted.ts';

const TIME_LIMIT = 30 * SECOND;

/** Argo CD's API as its own page reaches it: under the page's base, and with the user's session cookie. */
export function pageConnection(): ArgoConnection {
  const base = new URL(document.querySelector('base')?.getAttribute('href') ?? '/', location.origin);
  const server = location.origin + base.pathname.replace(/\/$/, '');
  const clock = new ServerClock();

  async function get({ path, query, isStream, signal }: ArgoRequest): Promise<unknown> {
    const url = new URL(server + path);
    for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, String(value));
    const sent = Date.now();
    const limited = AbortSignal.any([AbortSignal.timeout(TIME_LIMIT), ...(signal ? [signal] : [])]);
    const { response, text } = await fetch(url, { signal: limited, cache: 'no-store' })
      .then(async (response) => ({ response, text: await response.text() }))
      .catch(() => {
        signal?.throwIfAborted();
        throw new ClusterError('Argo CD does not answer');
      });
    if (!response.ok) {
      const body = parsed(text);
      const message = textAt(body, 'message') ?? textAt(body, 'error', 'message');
      throw new ArgoRefusal(response.status, message ?? `it answered ${response.status}`);
    }
    clock.observe(response.headers.get('date') ?? undefined, sent, Date.now());
    return isStream ? text : parsed(text);
  }

  return { server, loginAdvice: () => 'Reload the page to log in again', now: () => clock.now(), get };
}
