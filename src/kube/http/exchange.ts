import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { onAbort, type Signals } from '../../async/abort.ts';
import { formatDuration } from '../../model/time.ts';
import type { Endpoint } from '../config/endpoint.ts';
import { connectionError, networkFault } from './network-fault.ts';
import { watchdog } from './timing.ts';

export interface Exchange {
  endpoint: Endpoint;
  options: RequestOptions;
  payload: string | undefined;
  connectMs: number;
  /** Counts the handshakes that have ended well, for all exchanges with this server. */
  handshakes: { done: number };
  /** Silence allowed before the answer begins. */
  answerMs: number;
  /** Silence allowed within it. */
  silenceMs: number;
  signals: Signals;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  /** Must be read, to its end or to a `break`, or the connection stays open. */
  chunks: AsyncIterable<Buffer>;
}

/** How many times `connectMs` a connection may wait behind others. */
const LONGEST_QUEUE = 5;

/**
 * A server that still ends other handshakes has this one in its queue. Giving up would only put it at the back
 * again, and with many watches doing so, no connection would ever be made.
 */
function expectConnection({ connectMs, handshakes }: Exchange, giveUp: (waitedMs: number) => void): () => void {
  let calm = (): void => {};
  const wait = (round: number): void => {
    const { done } = handshakes;
    calm = watchdog(connectMs, () =>
      handshakes.done > done && round < LONGEST_QUEUE ? wait(round + 1) : giveUp(round * connectMs),
    );
  };
  wait(1);
  return (): void => calm();
}

/** One HTTP request, tried once. It fails with a ConnectionError or with a signal's reason, and never hangs. */
export function exchange(plan: Exchange): Promise<Answer> {
  const { endpoint, signals } = plan;
  return new Promise((resolve, reject) => {
    const request = (endpoint.url.protocol === 'https:' ? https : http).request(plan.options);
    let connected = false;
    let failure: unknown;
    let body: Readable | undefined;
    let stopListening = (): void => {};

    const fail = (error: unknown): void => {
      failure ??= error;
      calm();
      stopListening();
      reject(failure);
      request.destroy();
      body?.destroy();
    };
    const expectWithin = (ms: number): (() => void) =>
      watchdog(ms, () => fail(connectionError(endpoint, 'stalled', `it sent nothing for ${formatDuration(ms)}`)));
    let calm = expectConnection(plan, (waitedMs) =>
      fail(connectionError(endpoint, 'refused', `no connection within ${formatDuration(waitedMs)}`)),
    );

    // The time that the reader takes over a chunk is not the server's silence.
    async function* read(stream: Readable): AsyncGenerator<Buffer> {
      try {
        calm = expectWithin(plan.silenceMs);
        for await (const chunk of stream) {
          calm();
          yield chunk;
          calm = expectWithin(plan.silenceMs);
        }
      } catch (error) {
        failure ??= networkFault(endpoint, error, true);
      } finally {
        calm();
        stopListening();
      }
      if (failure !== undefined) throw failure;
    }

    const onConnected = (): void => {
      if (failure !== undefined || body) return;
      connected = true;
      if (!request.reusedSocket) plan.handshakes.done++;
      calm();
      calm = expectWithin(plan.answerMs);
    };
    request.on('socket', (socket) => {
      if (request.reusedSocket) onConnected();
      else if (endpoint.url.protocol === 'https:') socket.once('secureConnect', onConnected);
      else if (socket.connecting) socket.once('connect', onConnected);
      else onConnected();
    });
    request.on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
      if (statusCode === 200) return;
      fail(
        connectionError(endpoint, statusCode >= 500 ? 'refused' : 'unreachable', `the proxy answered ${statusCode}`),
      );
    });
    request.on('error', (error) => fail(networkFault(endpoint, error, connected)));
    request.on('response', (response) => {
      calm();
      body = decoded(response);
      resolve({ status: response.statusCode ?? 0, headers: response.headers, chunks: read(body) });
    });
    stopListening = onAbort(signals, fail);
    request.end(plan.payload);
  });
}

function decoded(response: IncomingMessage): Readable {
  if (response.headers['content-encoding'] !== 'gzip') return response;
  // A failure reaches the reader through the last stream.
  return pipeline(response, createGunzip({ chunkSize: 1 << 18 }), () => {});
}
