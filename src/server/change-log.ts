import { randomBytes } from 'node:crypto';
import type { StreamEvents } from '../wire/served.ts';

/** Almost a minute of a busy cluster. A reader that is further behind starts over. */
const CAPACITY = 10_000;

export function formatFrame<Name extends keyof StreamEvents>(
  name: Name,
  data: StreamEvents[Name],
  id?: string,
): string {
  return `event: ${name}\n${id === undefined ? '' : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;
}

/** The latest changes, as server-sent events. Readers share it and hold only a position, so a slow one costs nothing. */
export class ChangeLog {
  /** Tells this process's ids from those of an earlier one, or of another replica. */
  readonly #epoch = randomBytes(6).toString('hex');
  readonly #frames: string[] = [];
  readonly #listeners = new Set<() => void>();
  #end = 0;
  #start = 0;

  /** The position of a reader that has seen everything. */
  get end(): number {
    return this.#end;
  }

  append<Name extends keyof StreamEvents>(name: Name, data: StreamEvents[Name]): void {
    this.#frames[this.#end % CAPACITY] = formatFrame(name, data, this.idAt(this.#end + 1));
    this.#advance(Math.max(this.#start, this.#end + 1 - CAPACITY));
  }

  /** For a change to everything at once: every reader is sent the whole state again. */
  startOver(): void {
    this.#advance(this.#end + 1);
  }

  idAt(position: number): string {
    return `${this.#epoch}-${position}`;
  }

  positionOf(id: string | undefined): number | undefined {
    const [, epoch, position] = /^(\w+)-(\d{1,15})$/.exec(id ?? '') ?? [];
    return epoch === this.#epoch ? Number(position) : undefined;
  }

  /** At most `most` events from a position on, or nothing if they are no longer held. */
  read(position: number, most: number): string[] | undefined {
    if (position < this.#start || position > this.#end) return undefined;
    const length = Math.min(most, this.#end - position);
    return Array.from({ length }, (_, index) => this.#frames[(position + index) % CAPACITY] ?? '');
  }

  /** Gives the way to stop listening. */
  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return (): void => void this.#listeners.delete(listener);
  }

  #advance(start: number): void {
    this.#start = start;
    this.#end += 1;
    for (const listener of this.#listeners) listener();
  }
}
