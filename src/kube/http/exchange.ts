import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { formatDuration } from '../../model/time.ts';
import type { Endpoint } from '../config/endpoint.ts';
import { connectionError, networkFault } from './network-fault.ts';
import { onAbort, type Signals, watchdog } from './timing.ts';

export interface Exchange {
  endpoint: Endpoint;
  options: RequestOptions;
  payload: string | undefined;
  connectMs: number;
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
    let calm = watchdog(plan.connectMs, () =>
      fail(connectionError(endpoint, 'refused', `no connection within ${formatDuration(plan.connectMs)}`)),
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
