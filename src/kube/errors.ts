import { STATUS_CODES } from 'node:http';
import { ClusterError } from '../model/errors.ts';
import { type Fields, fieldsAt, numberAt, textAt } from '../model/untrusted.ts';
import { brief } from '../model/wording.ts';

/** The server answered, and the answer was no. */
export class ApiError extends ClusterError {
  override readonly name: string = 'ApiError';
  readonly code: number;
  /** The Status object's reason, such as `NotFound` or `AlreadyExists`; else the HTTP status as one word. */
  readonly reason: string;
  /** The Status object's details, with `causes` for invalid fields and field conflicts. */
  readonly details: Fields;
  readonly retryAfterMs: number | undefined;
  /** The server's own words, which the message replaces for a 401. A gRPC gateway puts those of a stream under `error`. */
  readonly said: string;

  /** `body` is a Status object, or whatever a proxy sent in its place. */
  constructor(code: number, body: unknown, retryAfterMs?: number) {
    super(explain(code, body));
    this.code = code;
    this.said = brief(textAt(body, 'message') ?? textAt(body, 'error', 'message') ?? this.message);
    this.reason = textAt(body, 'reason') ?? (STATUS_CODES[code] ?? 'Unknown').replace(/\W/g, '');
    this.details = fieldsAt(body, 'details');
    const seconds = numberAt(this.details, 'retryAfterSeconds');
    this.retryAfterMs = retryAfterMs ?? (seconds === undefined ? undefined : seconds * 1000);
  }
}

function explain(code: number, body: unknown): string {
  if (code === 401) return 'The cluster did not accept the credentials (401 Unauthorized); log in again';
  const message = textAt(body, 'message');
  if (message !== undefined) return message;
  const text = typeof body === 'string' ? brief(body.slice(0, 4000).replace(/<[^<>]*>/g, ' '), 300) : '';
  return `The server answered ${code} ${STATUS_CODES[code] ?? ''}`.trimEnd() + (text && `: ${text}`);
}

/**
 * - `refused`: no connection was made, so nothing was sent.
 * - `unreachable`: the same, and trying again at once will not help.
 * - `broken`: the connection was lost or the answer cut short, so the request may have taken effect.
 * - `stalled`: the same, but the server fell silent.
 */
export type ConnectionFault = 'refused' | 'unreachable' | 'broken' | 'stalled';

/** No complete answer came. */
export class ConnectionError extends ClusterError {
  override readonly name: string = 'ConnectionError';
  readonly fault: ConnectionFault;

  constructor(fault: ConnectionFault, message: string) {
    super(message);
    this.fault = fault;
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** The server answers 500 to an apply with an unknown field, or a value that it cannot parse. No retry fixes that. */
const UNREADABLE_OBJECT =
  /^failed to create typed (patch|live) object|^failed to convert new object .*: unable to convert unstructured object/;

/** Whether the same request may well succeed a moment later. */
export function isTransient(error: unknown): boolean {
  if (error instanceof ConnectionError) return error.fault !== 'unreachable';
  if (hasCode(error, 500) && UNREADABLE_OBJECT.test(error.message)) return false;
  return hasCode(error, 408, 429, 500, 502, 503, 504);
}
