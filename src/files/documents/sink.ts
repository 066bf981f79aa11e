import type { Fields } from '../../model/untrusted.ts';

/** Takes the items of one list as they are parsed, and then what surrounded them. */
export interface ListSink {
  item(value: unknown, line: number, size: number): void;
  end(envelope: Fields): void;
}

/** Takes a container's log, which `kubectl cluster-info dump` prints between the documents. */
export interface LogSink {
  write(text: string): void;
  end(): void;
}

/** Takes what the parsers find. */
export interface Sink {
  document(value: unknown, line: number): void;
  /** `head` has the fields that came before the items. Without this method, lists arrive whole. */
  list?(head: Fields, line: number): ListSink;
  log?(heading: string): LogSink | undefined;
  warn(message: string): void;
}
