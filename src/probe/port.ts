/** Asks the API server's pod proxy whether anything listens on a port. docs/reference/serving.md says what is sent. */

import { onAbort, pause } from '../async/abort.ts';
import type { PortFact } from '../graph/facts.ts';
import type { KubeClient } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { PODS, pathOf } from '../kube/paths.ts';
import { messageOf } from '../model/errors.ts';
import { SECOND } from '../model/time.ts';
import { textAt } from '../model/untrusted.ts';
import { brief } from '../model/wording.ts';
import type { PortRequest } from '../rules/rule.ts';

export type PortAnswer = Pick<PortFact, 'outcome' | 'why'>;

const TIME_LIMIT = 1.2 * SECOND;
/** An API server that takes longer than this to give its version is busy. */
const PROMPT = 0.3 * SECOND;
const LONGEST_BUSY = 20 * SECOND;

export const NO_ANSWER: PortAnswer = { outcome: 'unproven', why: 'no answer came in time' };
export const FORBIDDEN: PortAnswer = { outcome: 'unproven', why: 'that needs permission to get pods/proxy' };

/** What Go says when it had a connection, and the other side spoke another protocol or hung up. */
const WAS_CONNECTED =
  /\btls: |HTTP response to HTTPS client|malformed HTTP|server closed|: EOF$|unexpected EOF|(?:read|write): (?:connection reset|broken pipe)/;

export function readPortError(error: unknown, port: number): PortAnswer {
  if (!(error instanceof ApiError)) return { outcome: 'unproven', why: brief(messageOf(error), 200) };
  const { code, message, details } = error;
  // A tunnel to the nodes, such as Konnectivity, can refuse too. Only the pod's own port counts.
  if (message.includes(`:${port}: connect: connection refused`)) return { outcome: 'refused' };
  if (code === 403 && message.includes('pods/proxy')) return FORBIDDEN;
  const isOfProxy = message.includes('error trying to reach service');
  if (isOfProxy && /handshake timeout|i\/o timeout/.test(message)) return NO_ANSWER;
  if (isOfProxy && WAS_CONNECTED.test(message)) return { outcome: 'listening' };
  // Go's and nginx's TLS servers answer plain HTTP with 400.
  const isPodsAnswer = !isOfProxy && textAt(details, 'kind') === undefined && message.startsWith('The server answered');
  if (isPodsAnswer && code < 500 && code !== 403 && code !== 429) return { outcome: 'listening' };
  return { outcome: 'unproven', why: brief(message, 200) };
}

/** A busy API server must not pass for a silent pod, so time is up only once it has answered promptly twice in a row. */
async function timeLimit(client: KubeClient, signal: AbortSignal): Promise<PortAnswer> {
  const end = performance.now() + LONGEST_BUSY;
  await pause(TIME_LIMIT, [signal]);
  for (let promptAnswers = 0; promptAnswers < 2 && performance.now() < end; ) {
    const asked = performance.now();
    await client.request({ path: '/version', retry: false, urgent: true, signal }).catch(() => undefined);
    promptAnswers = performance.now() - asked < PROMPT ? promptAnswers + 1 : 0;
    await pause(PROMPT / 2, [signal]);
  }
  return NO_ANSWER;
}

export async function probePort(
  client: KubeClient,
  { pod, port, speaksTls }: PortRequest,
  signal: AbortSignal,
): Promise<PortAnswer> {
  // The proxy always sends something. In the protocol that the server does not speak, that is no request.
  const name = `${speaksTls ? 'http' : 'https'}:${pod.name}:${port}`;
  const path = `${pathOf(PODS, { namespace: pod.namespace, name, subresource: 'proxy' })}/kube-verdict-probe`;
  const done = new AbortController();
  const stopListening = onAbort([signal], (reason) => done.abort(reason));
  // As a stream, so that the body is never read.
  const answer = client.transport.stream({ path, retry: false, signal: done.signal }, Infinity).then(
    (): PortAnswer => ({ outcome: 'listening' }),
    (error: unknown) => readPortError(error, port),
  );
  try {
    return await Promise.race([answer, timeLimit(client, done.signal)]);
  } finally {
    stopListening();
    done.abort();
  }
}
