import type { KubeClient } from './client.ts';
import { readLines } from './http/body.ts';
import { PODS, pathOf } from './paths.ts';

export interface Container {
  namespace: string;
  pod: string;
  /** May be left out for a pod with one container. */
  container?: string;
}

export interface LogOptions {
  tailLines?: number;
  /** The log of the run before the last restart. */
  previous?: boolean;
  /** Each line begins with its time and a space. */
  timestamps?: boolean;
  sinceSeconds?: number;
  /** Counted from the start of what `tailLines` selects. */
  limitBytes?: number;
  signal?: AbortSignal;
  /** False gives the first failure, which saves seconds when the pod's node is down. */
  retry?: boolean;
}

export async function readLogs(
  client: KubeClient,
  { namespace, pod, container }: Container,
  { limitBytes = 1 << 20, signal, retry, ...selection }: LogOptions = {},
): Promise<string> {
  const path = pathOf(PODS, { namespace, name: pod, subresource: 'log' });
  const { body } = await client.request({ path, query: { container, ...selection, limitBytes }, signal, retry });
  return typeof body === 'string' ? body : JSON.stringify(body);
}

/** Yields lines until the container ends. A container may be quiet for ever, so only the signal bounds this. */
export async function* followLogs(
  client: KubeClient,
  { namespace, pod, container }: Container,
  { tailLines, limitBytes, signal, retry }: Omit<LogOptions, 'previous'> = {},
): AsyncGenerator<string> {
  const path = pathOf(PODS, { namespace, name: pod, subresource: 'log' });
  const request = { path, query: { container, tailLines, limitBytes, follow: true }, signal, retry };
  yield* readLines(await client.transport.stream(request, Number.POSITIVE_INFINITY));
}
