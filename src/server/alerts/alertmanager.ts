import { unescape as unescapeQuery } from 'node:querystring';
import * as v from 'valibot';
import { onAbort } from '../../async/abort.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { SECOND } from '../../model/time.ts';
import { brief } from '../../model/wording.ts';
import type { Alert } from './alert.ts';

const TIME_LIMIT = 10 * SECOND;
const ALERTS_PER_REQUEST = 100;

const texts = v.record(v.string(), v.string());
const heldAlerts = v.array(
  v.object({
    labels: texts,
    annotations: texts,
    startsAt: v.string(),
    endsAt: v.string(),
    generatorURL: v.optional(v.string(), ''),
  }),
);

/** The error does not quote the text, which may hold a password. */
export function parseHttpUrl(text: string, flag: string, example: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new InputError(`${flag} needs an http or https URL, such as ${example}`);
  return url;
}

/** A client of one Alertmanager's API v2. */
export class Alertmanager {
  /** Its address, without any login. */
  readonly name: string;
  /** Why the last attempt to send failed. */
  trouble: string | undefined;
  /** A connection that is kept between sends may be closing just as it is used again. */
  readonly #headers: Record<string, string> = { 'content-type': 'application/json', connection: 'close' };

  constructor(address: string, token: string | undefined) {
    const { origin, pathname, username, password } = parseHttpUrl(
      address,
      '--alertmanager',
      'http://alertmanager:9093',
    );
    this.name = origin + pathname.replace(/\/(?:api\/v2(?:\/alerts)?\/?)?$/, '');
    if (token !== undefined && !/^[!-~]+$/.test(token))
      throw new InputError('VERDICT_ALERTMANAGER_TOKEN must be one word of ASCII characters');
    const login = Buffer.from(unescapeQuery(`${username}:${password}`)).toString('base64');
    if (username || password) this.#headers.authorization = `Basic ${login}`;
    else if (token !== undefined) this.#headers.authorization = `Bearer ${token}`;
  }

  /** One batch that is refused does not hold back the others. */
  async post(alerts: readonly Alert[], signal: AbortSignal): Promise<void> {
    let refusal: unknown;
    // An empty list is sent too, so that a wrong address shows before the first outage.
    for (let from = 0; from === 0 || from < alerts.length; from += ALERTS_PER_REQUEST) {
      const body = JSON.stringify(alerts.slice(from, from + ALERTS_PER_REQUEST));
      await this.#request('', { method: 'POST', body }, signal).catch((error: Error) => {
        if (error.cause !== 400) throw error;
        refusal = error;
      });
    }
    if (refusal) throw refusal;
  }

  /** The alerts that fire there, and have these labels. */
  async firing(labels: Alert['labels'], signal: AbortSignal): Promise<Alert[]> {
    const query = new URLSearchParams({ filter: `alertname="${labels.alertname}"` });
    const held = v.parse(heldAlerts, JSON.parse(await this.#request(`?${query}`, {}, signal)));
    return held.filter((alert) => Object.entries(labels).every(([name, value]) => alert.labels[name] === value));
  }

  async #request(query: string, init: RequestInit, signal: AbortSignal): Promise<string> {
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(new Error(`no answer in ${TIME_LIMIT / SECOND}s`)), TIME_LIMIT);
    const stopListening = onAbort([signal], (reason) => over.abort(reason));
    try {
      // A redirect would turn the POST into a GET, whose 200 would pass for success.
      const options = { ...init, headers: this.#headers, redirect: 'manual', signal: over.signal } as const;
      const response = await fetch(`${this.name}/api/v2/alerts${query}`, options).catch((error: Error) => {
        throw new Error(messageOf(error.cause ?? error));
      });
      const text = await response.text();
      if (response.ok) return text;
      throw new Error(brief(`it answered ${response.status} ${text.slice(0, 2000)}`, 200), { cause: response.status });
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }
}
