import type { Fields } from '../model/untrusted.ts';
import { plainText } from './bytes/text-stream.ts';
import { Scanner } from './documents/scanner.ts';
import { ObjectSink } from './object-sink.ts';

/** The objects in a text that is already in hand. It may have none. */
export function parseObjects(text: string, name: string): Fields[] {
  const objects: Fields[] = [];
  const scanner = new Scanner(
    name,
    new ObjectSink(name, {
      onObject: (object): void => {
        objects.push(object);
      },
    }),
  );
  scanner.write(plainText(text));
  scanner.end();
  return objects;
}
