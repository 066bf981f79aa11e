import { pause } from '../../async/abort.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { formatTime, SECOND } from '../../model/time.ts';
import type { VerdictStore } from '../verdict-store.ts';
import { type Alert, type AlertSettings, OWN_LABELS } from './alert.ts';
import { AlertTracker, LIFETIME } from './alert-tracker.ts';
import type { Alertmanager } from './alertmanager.ts';

const LOOK_EVERY = SECOND;
/** Alertmanager forgets its alerts when it restarts. */
const RESEND_EVERY = 15 * SECOND;
const RETRY_AFTER = 3 * SECOND;

export function parseAlertLabels(pairs: readonly string[]): Alert['labels'] {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value] = /^([a-zA-Z_]\w*)=(.+)$/.exec(pair) ?? [];
      if (!name || !value)
        throw new InputError(`--alert-label ${pair}: give NAME=VALUE, with only letters, digits and _ in the name`);
      if (OWN_LABELS.includes(name)) throw new InputError(`--alert-label ${pair}: Verdict sets ${name} itself`);
      return [name, value];
    }),
  );
}

/** Keeps Alertmanagers up to date. Nothing is queued: each gets the present state, when it can take it. */
export class Alerting {
  readonly alertmanagers: readonly Alertmanager[];
  #trackers: AlertTracker[] = [];
  /** Grows whenever an alert begins or ends. */
  #version = 0;

  constructor(alertmanagers: readonly Alertmanager[]) {
    this.alertmanagers = alertmanagers;
  }

  get firing(): number {
    return this.#trackers.reduce((sum, tracker) => sum + tracker.firing, 0);
  }

  /** Ends when the signal aborts. It resolves nothing then: the causes are still there. */
  async run(
    stores: readonly VerdictStore[],
    settings: AlertSettings,
    { signal, onWarning }: { signal: AbortSignal; onWarning(warning: string): void },
  ): Promise<void> {
    if (this.alertmanagers.length === 0) return;
    this.#trackers = stores.map((store) => new AlertTracker(store, settings));
    const senders = this.alertmanagers.map((alertmanager) => this.#keepSending(alertmanager, signal, onWarning));
    await Promise.all([this.#keepLooking(signal), ...senders]).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  }

  async #keepLooking(signal: AbortSignal): Promise<never> {
    for (;;) {
      for (const tracker of this.#trackers) if (tracker.update(Date.now())) this.#version += 1;
      await pause(LOOK_EVERY, [signal]);
    }
  }

  async #keepSending(to: Alertmanager, signal: AbortSignal, onWarning: (warning: string) => void): Promise<never> {
    let sent = { version: -1, at: -Infinity };
    for (;;) {
      if (sent.version !== this.#version || performance.now() - sent.at >= RESEND_EVERY) {
        const attempt = { version: this.#version, at: performance.now() };
        try {
          await this.#send(to, signal);
          if (to.trouble !== undefined) onWarning(`Alerts reach Alertmanager at ${to.name} again`);
          [sent, to.trouble] = [attempt, undefined];
        } catch (error) {
          signal.throwIfAborted();
          if (to.trouble === undefined)
            onWarning(`Cannot send alerts to Alertmanager at ${to.name}: ${messageOf(error)}. Trying again`);
          to.trouble = messageOf(error);
        }
      }
      await pause(to.trouble === undefined ? LOOK_EVERY / 2 : RETRY_AFTER, [signal]);
    }
  }

  async #send(to: Alertmanager, signal: AbortSignal): Promise<void> {
    const now = Date.now();
    await to.post(
      this.#trackers.flatMap((tracker) => tracker.alerts(now)),
      signal,
    );
    // After a restart with the cluster out of sight, only Alertmanager knows what was failing. That must not expire.
    for (const { scope } of this.#trackers.filter(({ store }) => !store.view)) {
      const inherited = (await to.firing(scope, signal)).filter(({ labels }) => labels.context === scope.context);
      const renewed = inherited.map((alert) => ({ ...alert, endsAt: formatTime(now + LIFETIME) }));
      if (renewed.length > 0) await to.post(renewed, signal);
    }
  }
}
