import type { Manifest } from '../deploy/plan.ts';
import { parseObjects } from '../files/parse-objects.ts';
import { groupOf } from '../model/ref.ts';
import { type Fields, textAt } from '../model/untrusted.ts';

/** For an object from src/files, which has checked its apiVersion, kind and name. */
export function manifestOf(object: Fields): Manifest {
  return object as Manifest;
}

export function parseManifests(text: string, origin: string): Manifest[] {
  return parseObjects(text, origin).map(manifestOf);
}

export function nameOf({ metadata }: Manifest): string {
  return metadata.name || (metadata.generateName ?? '');
}

export function labelOfManifest(manifest: Manifest): string {
  return `${manifest.kind}/${nameOf(manifest)}`;
}

export function annotationOf(manifest: Manifest, key: string): string | undefined {
  return textAt(manifest, 'metadata', 'annotations', key);
}

/** The items of a comma-separated annotation. */
export function annotationList(manifest: Manifest, key: string): string[] {
  return (annotationOf(manifest, key) ?? '').split(',').flatMap((item) => item.trim() || []);
}

export function isApplication({ apiVersion, kind }: Manifest): boolean {
  return kind === 'Application' && groupOf(apiVersion) === 'argoproj.io';
}
