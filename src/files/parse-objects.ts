import type { Fields } from '../model/untrusted.ts';
import { parseYaml } from '../syntax/yaml.ts';
import { ObjectSink } from './object-sink.ts';
import { Scanner } from './scanner.ts';
import { plainText } from './text-stream.ts';

function scan(text: string, name: string): Fields[] {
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

/** The objects in a text that is already in hand, such as a rendered chart. It may have none. */
export function parseObjects(text: string, name: string): Fields[] {
  try {
    return scan(text, name);
  } catch (error) {
    if (!(error instanceof Error && error.message.includes('not valid JSON'))) throw error;
    // YAML's flow style can start just as JSON does, and Helm 4 makes that of a JSON template.
    return parseYaml(plainText(text), name).flatMap((document) => scan(JSON.stringify(document), name));
  }
}
