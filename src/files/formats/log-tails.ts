import { decodeText } from '../bytes/encoding.ts';
import { plainText } from '../bytes/text-stream.ts';
import { MAX_LOG_LINES, MAX_LOG_TAIL, MAX_LOGS_SIZE } from '../limits.ts';
import type { LogSource } from './format.ts';

/** Below this a tail says too little. */
const SHORTEST_TAIL = 1024;
/** Even an empty log takes memory. */
const LOG_COST = 256;
/** What kubectl or the kubelet wrote in place of a log. */
const NO_LOG = /^(?:Request log error: |Create log request error: |unable to retrieve container logs)/;
const KUBELET_TIME = /^\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-]\d\d:\d\d) /;

interface Tail {
  bytes: Buffer;
  isCut: boolean;
}

function keyOf({ namespace, pod, container, isPrevious }: LogSource): string {
  return `${namespace}/${pod}/${container}/${isPrevious}`;
}

/** The ends of containers' logs, within a fixed amount of memory: the more logs there are, the less of each is kept. */
export class LogTails {
  droppedAny = false;
  readonly #tails = new Map<string, Tail>();
  #longest = MAX_LOG_TAIL;
  #size = 0;

  /** Takes one log in pieces. A later copy replaces an earlier one, unless it is empty. */
  open(source: LogSource): { write(chunk: Buffer): void; end(): void } {
    let tail: Tail = { bytes: Buffer.alloc(0), isCut: false };
    return {
      write: (chunk): void => {
        tail = this.#shortened({ ...tail, bytes: Buffer.concat([tail.bytes, chunk.subarray(-this.#longest - 1)]) });
      },
      end: (): void => this.#keep(keyOf(source), tail),
    };
  }

  /** Undefined if the log was not saved, or is empty. */
  lines(source: LogSource): string[] | undefined {
    const tail = this.#tails.get(keyOf(source));
    if (tail === undefined) return undefined;
    const firstWhole = tail.isCut ? tail.bytes.subarray(0, -1).indexOf('\n') + 1 : 0;
    const lines = plainText(decodeText(tail.bytes.subarray(firstWhole)))
      .split('\n')
      .map((line) => line.replace(KUBELET_TIME, ''))
      .filter((line) => line.trim() !== '' && !NO_LOG.test(line));
    return lines.length > 0 ? lines.slice(-MAX_LOG_LINES) : undefined;
  }

  #keep(key: string, tail: Tail): void {
    if (tail.bytes.length === 0) return;
    while (this.#size > MAX_LOGS_SIZE && this.#longest > SHORTEST_TAIL) this.#halve();
    if (this.#size > MAX_LOGS_SIZE) {
      this.droppedAny = true;
      return;
    }
    this.#tails.set(key, tail);
    this.#size += key.length + tail.bytes.length + LOG_COST;
  }

  #halve(): void {
    this.#longest /= 2;
    for (const [key, tail] of this.#tails) {
      const shorter = this.#shortened(tail);
      this.#size -= tail.bytes.length - shorter.bytes.length;
      this.#tails.set(key, shorter);
    }
  }

  /** A copy, as a slice would keep the whole alive. */
  #shortened(tail: Tail): Tail {
    if (tail.bytes.length <= this.#longest) return tail;
    return { bytes: Buffer.from(tail.bytes.subarray(-this.#longest)), isCut: true };
  }
}
