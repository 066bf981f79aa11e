import type { KubeClient } from '../kube/client.ts';
import type { ChildTask, Rendering } from './plan.ts';
import type { Values } from './values.ts';

export interface CompileContext {
  release: { name: string; namespace: string; revision: number };
  /** `upgrade` once a revision has been deployed, and when objects are adopted. */
  event: 'install' | 'upgrade';
  /** What the last revision that was deployed compiled to, with its `state` and `version`. */
  previous?: Rendering;
  /** The same for a later revision, if the latest one did not succeed. */
  readAttempt?: () => Promise<Rendering>;
  /** Absent for `verdict render`. */
  client?: KubeClient;
  signal?: AbortSignal;
  warn(message: string): void;
}

export interface SkippedPart {
  /** A path within the source, the same on another machine. */
  name: string;
  /** It is empty, or holds keys and values that are no object. Anything else may hide objects, as an encrypted file does. */
  isReadable: boolean;
}

/** Anything that can be deployed. Opening one reads its inputs; compiling it may be done more than once. */
export interface Source {
  /** `files`, `kustomize`, `helm`, `argocd` or `kudo`. */
  kind: string;
  /**
   * Tells two sources of one default name apart. It is printed, holds no credential, and should be the same on another
   * machine and for a new version: a chart's name, or a path within its repository.
   */
  identity: string;
  /** The release's name, unless `--name` gives one. */
  name: string;
  /** The release's namespace, where the source decides it: an Application's destination. */
  namespace?: string;
  /**
   * A hash of every input: files, values, parameters, the commit. While it is the same, the recorded render is used,
   * so that a template with random output neither changes an object nor reruns a hook.
   */
  digest: string;
  /** The parts that gave no objects, and may have been meant to. */
  skipped?: readonly SkippedPart[];
  /** What the user gave a chart. */
  values?: Values;
  /** The same source, with its values on top of these. */
  withBaseValues?(base: Values): Source;
  compile(context: CompileContext): Promise<Rendering>;
}

/** Opens the source of a child task. */
export type Resolver = (task: ChildTask, parent: { namespace: string; signal: AbortSignal }) => Promise<Source>;
