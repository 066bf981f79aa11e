import type { Fields } from '../../model/untrusted.ts';

export interface ObjectType {
  apiVersion: string;
  kind: string;
}

export interface LogSource {
  namespace: string;
  pod: string;
  container: string;
  /** From the run before the latest one. */
  isPrevious: boolean;
}

/** What a file in a bundle is for. */
export type FileRole =
  | {
      holds: 'objects';
      /** For objects that do not say what they are. */
      type?: ObjectType;
      /** The file is one unfiltered list, of this namespace or else of the whole cluster. */
      listOf?: { namespace?: string };
      /** Removes what the tool has spoiled. */
      amend?(object: Fields): void;
    }
  | { holds: 'log'; source: LogSource }
  | { holds: 'start time'; parse(text: string): number | undefined }
  | { holds: 'collection errors' }
  | { holds: 'nothing' };

/** The layout of one tool's bundle. Every path starts with a slash. */
export interface BundleFormat {
  name: string;
  /** Matches a path that only this tool writes, from the end of the bundle's root folder on. */
  marker: RegExp;
  /** Undefined for a path that the layout does not have. */
  roleOf(path: string): FileRole | undefined;
  /** The time in the name that the tool gives to a bundle. It has no zone. */
  timeInName?: RegExp;
}

/** `apps/v1/Deployment` */
export function parseType(text: string | undefined): ObjectType | undefined {
  if (text === undefined) return undefined;
  const slash = text.lastIndexOf('/');
  return { apiVersion: text.slice(0, slash), kind: text.slice(slash + 1) };
}

/** From a match with the groups `namespace`, `pod`, `container` and `previous`. */
export function logRole(match: RegExpExecArray | null): FileRole | undefined {
  const { namespace, pod, container, previous } = match?.groups ?? {};
  if (!namespace || !pod || !container) return undefined;
  return { holds: 'log', source: { namespace, pod, container, isPrevious: previous !== undefined } };
}
