import { ObjectSink } from '../files/object-sink.ts';
import { type Fields, textAt } from '../model/untrusted.ts';
import type { Manifest } from '../plan/plan.ts';
import { parseYaml } from '../syntax/yaml.ts';

/** For an object from src/files, which has checked its apiVersion, kind and name. */
export function manifestOf(object: Fields): Manifest {
  return object as Manifest;
}

/** What Helm or Kustomize printed. It is plain YAML, so none of the guesses made for saved files apply. */
export function parseOutput(text: string, origin: string): Manifest[] {
  const manifests: Manifest[] = [];
  const sink = new ObjectSink(origin, { onObject: (object): void => void manifests.push(manifestOf(object)) });
  for (const document of parseYaml(text, origin)) sink.document(document, 1);
  return manifests;
}

export function annotationOf(manifest: Manifest, key: string): string | undefined {
  return textAt(manifest, 'metadata', 'annotations', key);
}

/** The items of a comma-separated annotation. */
export function annotationList(manifest: Manifest, key: string): string[] {
  return (annotationOf(manifest, key) ?? '').split(',').flatMap((item) => item.trim() || []);
}
