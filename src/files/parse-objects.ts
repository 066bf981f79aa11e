import type { Fields } from '../model/untrusted.ts';
import { plainText } from './bytes/text-stream.ts';
import { Scanner } from './documents/scanner.ts';
import { ObjectSink } from './object-sink.ts';

/** The objects in a manifest from a repository, where a line that looks like a shell prompt is an error. */
export function parseObjects(text: string, name: string, onWarning?: (message: string) => void): Fields[] {
  const objects: Fields[] = [];
  const sink = new ObjectSink(name, { onWarning, onObject: (object): void => void objects.push(object) });
  const scanner = new Scanner(name, sink, { mayBePasted: false });
  scanner.write(plainText(text));
  scanner.end();
  return objects;
}
