import type { RequestOptions } from 'node:https';
import type { ClientOptions, WebSocket } from 'ws';
import { onAbort } from '../async/abort.ts';
import { ClusterError } from '../model/errors.ts';
import { listAt, numberAt, textAt } from '../model/untrusted.ts';
import type { KubeClient } from './client.ts';
import { parseJson, readRefusal } from './http/body.ts';
import { connectionError, networkFault } from './http/network-fault.ts';
import { withRetries } from './http/retry.ts';
import { watchdog } from './http/timing.ts';
import type { Transport } from './http/transport.ts';
import { PODS, pathOf } from './paths.ts';
import type { Container } from './pod-logs.ts';

export interface ExecOptions {
  /** The most that the command may print, both streams together; 16 MiB by default. More is an error. */
  limitBytes?: number;
  signal?: AbortSignal;
}

export interface ExecResult {
  stdout: Buffer;
  stderr: Buffer;
  exitCode: number;
}

const PROTOCOL = 'v4.channel.k8s.io';
/** The first byte of each message. */
const CHANNEL = { stdout: 1, stderr: 2, status: 3 };

/** Runs a command, with no shell and no input, in a running container. */
export async function execInPod(
  { transport }: KubeClient,
  { namespace, pod, container }: Container,
  command: readonly string[],
  { limitBytes = 16 << 20, signal }: ExecOptions = {},
): Promise<ExecResult> {
  const { WebSocket } = await import('ws');
  const path = pathOf(PODS, { namespace, name: pod, subresource: 'exec' });
  const request = { path, query: { container, command, stdout: true, stderr: true }, signal };
  const run = (options: RequestOptions): Promise<ExecResult> => {
    const address = transport.endpoint.url.origin.replace(/^http/, 'ws') + options.path;
    const socket = new WebSocket(address, PROTOCOL, { ...(options as ClientOptions), perMessageDeflate: false });
    return collect(socket, transport, limitBytes, signal);
  };
  const policy = { repeatable: false, known: true, timing: transport.timing, signals: [signal, transport.closed] };
  return withRetries(() => transport.authenticated(request, run), policy);
}

async function collect(
  socket: WebSocket,
  { endpoint, timing, closed }: Transport,
  limitBytes: number,
  signal: AbortSignal | undefined,
): Promise<ExecResult> {
  const received: Record<number, Buffer[]> = { [CHANNEL.stdout]: [], [CHANNEL.stderr]: [], [CHANNEL.status]: [] };
  let stopListening = (): void => {};
  let calm = (): void => {};
  // A command may be quiet for long, but the server answers pings.
  const pings = setInterval(() => socket.readyState === socket.OPEN && socket.ping(), timing.readStall);
  try {
    await new Promise<unknown>((resolve, reject) => {
      const heard = (): void => {
        calm();
        calm = watchdog(timing.writeStall, () => reject(connectionError(endpoint, 'stalled', 'an exec fell silent')));
      };
      let size = 0;
      socket.on('message', (message: Buffer) => {
        heard();
        const channel = message[0] ?? 0;
        received[channel]?.push(message.subarray(1));
        if (channel !== CHANNEL.status) size += message.length - 1;
        if (size > limitBytes) reject(new ClusterError(`The command printed more than ${limitBytes} bytes`));
      });
      socket.on('unexpected-response', (_request, response) => {
        readRefusal(response.statusCode ?? 0, response.headers, response).then(reject, (error: unknown) =>
          reject(networkFault(endpoint, error, true)),
        );
      });
      socket.on('error', (error) => reject(networkFault(endpoint, error, textAt(error, 'code') !== 'ECONNREFUSED')));
      socket.on('pong', heard).on('close', resolve);
      stopListening = onAbort([signal, closed], reject);
      heard();
    });
  } finally {
    socket.removeAllListeners('message').removeAllListeners('pong').terminate();
    clearInterval(pings);
    calm();
    stopListening();
  }
  const bytesOf = (channel: number): Buffer => Buffer.concat(received[channel] ?? []);
  // The status comes last, so without it the output may be incomplete.
  const status = parseJson(bytesOf(CHANNEL.status).toString());
  if (status === undefined) throw connectionError(endpoint, 'broken', 'an exec ended before its command did');
  return { stdout: bytesOf(CHANNEL.stdout), stderr: bytesOf(CHANNEL.stderr), exitCode: exitCodeOf(status) };
}

function exitCodeOf(status: unknown): number {
  if (textAt(status, 'status') === 'Success') return 0;
  const cause = listAt(status, 'details', 'causes').find((one) => textAt(one, 'reason') === 'ExitCode');
  const code = numberAt(cause, 'message');
  if (code === undefined) throw new ClusterError(textAt(status, 'message') ?? 'The command could not be run');
  return code;
}
