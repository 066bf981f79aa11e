import { ApiError } from '../kube/errors.ts';
import { pathOf } from '../kube/paths.ts';
import { SECOND } from '../model/time.ts';
import { numberAt, textAt } from '../model/untrusted.ts';
import type { Probing, Proof } from './probing.ts';

const SERVICES = { apiVersion: 'v1', kind: 'Service', plural: 'services', namespaced: true };
const TIME_LIMIT = 10 * SECOND;

/**
 * The next best thing to proof: whether the API server's service proxy reaches a server behind a Service. That shows
 * nothing of caBundle or rules. `why` says what stood in the way of proof.
 */
export async function reach({ client, signal }: Probing, service: unknown, why: string): Promise<Proof> {
  const [namespace, name] = [textAt(service, 'namespace'), textAt(service, 'name')];
  const unproven = (more = ''): Proof => ({ outcome: 'unproven', message: why + more });
  if (!namespace || !name) return unproven();
  const path = pathOf(SERVICES, {
    namespace,
    name: `http:${name}:${numberAt(service, 'port') ?? 443}`,
    subresource: 'proxy',
  });
  const listens = unproven(`; a server does listen behind Service ${name}`);
  try {
    // Plain HTTP ends at the server's TLS layer. A real request with no review in it crashes some webhooks.
    await client.request({ path: `${path}/kube-verdict-probe`, retry: false, signal: AbortSignal.timeout(TIME_LIMIT) });
    return listens;
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof ApiError)) return unproven();
    if (/connection refused|no endpoints available/.test(error.message)) {
      return { outcome: 'failing', message: `Nothing listens behind Service ${name}: ${error.message}` };
    }
    if (/EOF|connection reset|malformed HTTP|server closed/.test(error.message)) return listens;
    const isServersOwn = error.message.includes('error trying to reach') || textAt(error.details, 'kind') !== undefined;
    return isServersOwn || error.code >= 500 ? unproven() : listens;
  }
}
