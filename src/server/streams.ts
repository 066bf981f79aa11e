import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { formatTime, SECOND } from '../model/time.ts';
import { type ChangeLog, formatFrame } from './change-log.ts';
import type { VerdictStore } from './verdict-store.ts';

const EVENTS_PER_WRITE = 200;

export interface StreamTiming {
  /** Between two `clock` events, by which a reader knows that the connection lives. */
  heartbeat: number;
  /** How long a reader may leave its connection full. */
  patience: number;
}

/** Sends the log of changes to any number of readers, each at its own pace. */
export class Streams {
  readers = 0;
  dropped = 0;
  readonly #stores: readonly VerdictStore[];
  readonly #log: ChangeLog;
  readonly #timing: StreamTiming;

  constructor(
    stores: readonly VerdictStore[],
    log: ChangeLog,
    timing = { heartbeat: 5 * SECOND, patience: 15 * SECOND },
  ) {
    this.#stores = stores;
    this.#log = log;
    this.#timing = timing;
  }

  /** Ends when the reader has gone or was dropped. */
  async serve(reader: Writable, lastId: string | undefined): Promise<void> {
    let wake = (): void => undefined;
    let isClockDue = true;
    const stopListening = this.#log.listen(() => wake());
    const heartbeat = setInterval(() => {
      isClockDue = true;
      wake();
    }, this.#timing.heartbeat);
    reader.once('close', () => wake());
    this.readers += 1;
    let position = this.#log.positionOf(lastId) ?? -1;
    let isSynced = false;
    while (!reader.destroyed) {
      const frames = this.#log.read(position, EVENTS_PER_WRITE);
      if (isClockDue) {
        isClockDue = false;
        await this.#send(reader, this.#clock());
      } else if (!frames) {
        [position, isSynced] = [this.#log.end, false];
        for (const frame of this.#wholeState()) await this.#send(reader, frame);
      } else if (frames.length > 0) {
        position += frames.length;
        await this.#send(reader, frames.join(''));
      } else if (!isSynced) {
        isSynced = true;
        await this.#send(reader, formatFrame('synced', {}, this.#log.idAt(position)));
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
    this.readers -= 1;
    clearInterval(heartbeat);
    stopListening();
  }

  #clock(): string {
    return formatFrame(
      'clock',
      Object.fromEntries(this.#stores.map(({ source, now }) => [source.context, formatTime(now())])),
    );
  }

  /** Whatever changes while this is being sent follows it. */
  *#wholeState(): Generator<string> {
    // The empty id makes a reader that is cut off midway start over.
    yield formatFrame('reset', {}, '');
    for (const store of this.#stores) {
      yield formatFrame('source', store.source);
      yield formatFrame('plans', [...store.plans.values()]);
      const entries = store.entries();
      for (let from = 0; from < entries.length; from += EVENTS_PER_WRITE) {
        const summaries = entries.slice(from, from + EVENTS_PER_WRITE).map((entry) => store.summaryOf(entry));
        yield formatFrame('objects', summaries);
      }
    }
  }

  async #send(reader: Writable, text: string): Promise<void> {
    if (reader.destroyed || reader.write(text)) return;
    const over = new AbortController();
    const timer = setTimeout(() => {
      this.dropped += 1;
      reader.destroy();
    }, this.#timing.patience);
    const endings = ['drain', 'close'].map((name) => once(reader, name, { signal: over.signal }));
    await Promise.race(endings).catch(() => reader.destroy());
    clearTimeout(timer);
    over.abort();
  }
}
