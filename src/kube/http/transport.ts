import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { ConnectionOptions } from 'node:tls';
import pLimit from 'p-limit';
import { type Signals, unlessAborted } from '../../async/abort.ts';
import type { Credential, Credentials } from '../config/credentials.ts';
import type { Endpoint } from '../config/endpoint.ts';
import { hostOf } from '../config/proxy.ts';
import { ConnectionError, hasCode } from '../errors.ts';
import { tlsOptions } from './agent.ts';
import { parseJson, readRefusal, readText, serialise, warningsOf } from './body.ts';
import { type Answer, exchange } from './exchange.ts';
import { connectionError } from './network-fault.ts';
import { withRetries } from './retry.ts';
import { ServerClock } from './server-clock.ts';
import type { RequestTiming } from './timing.ts';

export type Query = Record<string, string | number | boolean | readonly string[] | undefined>;

export interface ApiRequest {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Already encoded: build it with `pathOf`. */
  path: string;
  query?: Query;
  /** Sent as JSON. */
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
  /** True: the request is safe to send twice, as a GET is by default. False: give the first failure, whatever it is. */
  retry?: boolean;
  /** A status of failure that is an answer to this request, and no error. */
  expectStatus?: number;
  /** It does not queue behind other requests. */
  urgent?: boolean;
  /** Awaited just before each try is sent, which may be long after it was asked for. It can call the request off. */
  beforeSend?: () => Promise<void>;
}

export interface ApiResponse {
  status: number;
  /** Parsed if it is JSON, else text. */
  body: unknown;
  warnings: string[];
}

export interface TransportParts {
  endpoint: Endpoint;
  credentials: Credentials;
  agent: Agent;
  headers: OutgoingHttpHeaders;
  timing: RequestTiming;
  closed: AbortSignal;
  onWarning: ((warning: string) => void) | undefined;
}

const REQUESTS_AT_ONCE = 32;
/** A server that has answered before is more likely busy than absent, so a connection to it may take longer. */
const BUSY_SERVER_PATIENCE = 6;

/** Authenticated requests to one API server. */
export class Transport {
  readonly clock = new ServerClock();
  readonly endpoint: Endpoint;
  readonly timing: RequestTiming;
  /** Aborts when the client is closed. */
  readonly closed: AbortSignal;
  /** Sees every request before it is sent, and throws to refuse it. */
  guard: ((request: ApiRequest) => void) | undefined;
  readonly #parts: TransportParts;
  readonly #limit = pLimit(REQUESTS_AT_ONCE);
  readonly #tls = new WeakMap<Credential, ConnectionOptions>();
  readonly #warned = new Set<string>();
  readonly #handshakes = { done: 0 };
  #answered = false;

  constructor(parts: TransportParts) {
    this.#parts = parts;
    this.endpoint = parts.endpoint;
    this.timing = parts.timing;
    this.closed = parts.closed;
  }

  request(request: ApiRequest): Promise<ApiResponse> {
    return this.#retrying(request, (stallMs) => {
      const ask = async (): Promise<ApiResponse> => {
        await request.beforeSend?.();
        const { status, headers, chunks } = await this.#send(request, stallMs, stallMs, this.endpoint.compress);
        const text = await readText(chunks);
        const body = headers['content-type']?.includes('json') ? parseJson(text) : text;
        if (body === undefined) throw connectionError(this.endpoint, 'broken', 'its answer was cut short');
        return { status, body, warnings: warningsOf(headers) };
      };
      return unlessAborted(request.urgent ? ask() : this.#limit(ask), [request.signal]);
    });
  }

  /** An answer to be read as it comes. Only its beginning is retried, and it takes no turn from other requests. */
  stream(request: ApiRequest, silenceMs: number): Promise<AsyncIterable<Buffer>> {
    return this.#retrying(request, async (stallMs) => {
      return (await this.#send(request, Math.min(stallMs, silenceMs), silenceMs, false)).chunks;
    });
  }

  /** Calls `send` with the options for an authenticated request, and once more if a 401 leads to a new credential. */
  async authenticated<T>(request: ApiRequest, send: (options: RequestOptions) => Promise<T>): Promise<T> {
    this.guard?.(request);
    const { credentials } = this.#parts;
    const signals = this.#signals(request);
    const credential = await unlessAborted(credentials.current(), signals);
    try {
      return await send(this.#options(request, credential));
    } catch (error) {
      if (!hasCode(error, 401) || !(await unlessAborted(credentials.renew(credential), signals))) throw error;
      return send(this.#options(request, await unlessAborted(credentials.current(), signals)));
    }
  }

  /** When one connection has died in silence, the idle ones have probably died with it. */
  dropIdleConnections(): void {
    for (const socket of Object.values(this.#parts.agent.freeSockets).flat()) socket?.destroy();
  }

  #signals(request: ApiRequest): Signals {
    return [request.signal, this.closed];
  }

  #retrying<T>(request: ApiRequest, attempt: (stallMs: number) => Promise<T>): Promise<T> {
    const { timing } = this;
    const reads = (request.method ?? 'GET') === 'GET';
    const once = (stalls: number): Promise<T> =>
      attempt(reads ? timing.readStall * 2 ** stalls : timing.writeStall).catch((error: unknown) => {
        if (error instanceof ConnectionError && error.fault === 'stalled') this.dropIdleConnections();
        throw error;
      });
    if (request.retry === false) return once(0);
    const repeatable = request.retry ?? reads;
    return withRetries(once, { repeatable, known: this.#answered, timing, signals: this.#signals(request) });
  }

  #send(request: ApiRequest, answerMs: number, silenceMs: number, compress: boolean): Promise<Answer> {
    const payload = request.body === undefined ? undefined : serialise(request.body);
    const headers: OutgoingHttpHeaders = { accept: request.accept ?? 'application/json, */*' };
    if (compress) headers['accept-encoding'] = 'gzip';
    if (payload !== undefined) {
      headers['content-type'] = request.contentType ?? 'application/json';
      headers['content-length'] = Buffer.byteLength(payload);
    }
    return this.authenticated(request, async (options) => {
      const sent = Date.now();
      const answer = await exchange({
        endpoint: this.endpoint,
        options: { ...options, headers: Object.assign({}, options.headers, headers) },
        payload,
        connectMs: this.timing.connect * (this.#answered ? BUSY_SERVER_PATIENCE : 1),
        handshakes: this.#handshakes,
        answerMs,
        silenceMs,
        signals: this.#signals(request),
      });
      this.#answered = true;
      for (const warning of warningsOf(answer.headers)) this.#warnOnce(warning);
      if (answer.status >= 300 && answer.status !== request.expectStatus)
        throw await readRefusal(answer.status, answer.headers, answer.chunks);
      // An error may come from a load balancer, with a clock of its own.
      if (answer.status < 300) this.clock.observe(answer.headers.date, sent, Date.now());
      return answer;
    });
  }

  #warnOnce(warning: string): void {
    if (this.#warned.has(warning)) return;
    this.#warned.add(warning);
    this.#parts.onWarning?.(warning);
  }

  #options({ method = 'GET', path, query = {} }: ApiRequest, credential: Credential): RequestOptions {
    const { url, server } = this.endpoint;
    const tls = this.#tls.get(credential) ?? tlsOptions(this.endpoint, credential);
    this.#tls.set(credential, tls);
    const { authorization } = credential;
    return {
      ...tls,
      agent: this.#parts.agent,
      method,
      host: hostOf(url),
      port: url.port || (url.protocol === 'https:' ? 443 : 80),
      path: server.slice(url.origin.length) + path + queryString(query),
      headers: { ...this.#parts.headers, ...(authorization && { authorization }) },
    };
  }
}

function queryString(query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value ?? []].flat().map((one) => [key, String(one)]));
  return pairs.length === 0 ? '' : `?${new URLSearchParams(pairs)}`;
}
