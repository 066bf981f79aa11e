import type { Environment } from '../kube/config/kubeconfig.ts';
import { InputError } from '../model/errors.ts';
import type { SkipListener } from './skipped.ts';

/** How the user chose the cluster. Helm is told the same. */
export interface ClusterChoice {
  kubeconfig?: string;
  context?: string;
  as?: string;
  asGroups?: readonly string[];
}

export interface SourceOptions extends SkipListener {
  /** `-p KEY=VALUE`, in order. */
  parameters?: readonly (readonly [key: string, value: string])[];
  /** `--values FILE`, in order. */
  valueFiles?: readonly string[];
  /** Helm's flags of these names, as they were typed. */
  setString?: readonly string[];
  setFile?: readonly string[];
  setJson?: readonly string[];
  /** For a chart in a repository or registry: a version or a range. */
  version?: string;
  /** The registry has no TLS. */
  plainHttp?: boolean;
  /** The image that reads the files of a KUDO pipe task. */
  pipeImage?: string;
  /** A working tree that stands in for an Application's repository. */
  local?: string;
  /** Applications are applied as they are. */
  asObjects?: boolean;
  cluster?: ClusterChoice;
  /** What the source `-` reads. */
  stdin?: AsyncIterable<Uint8Array | string>;
  env: Environment;
  signal?: AbortSignal;
  warn(message: string): void;
}

export function refuseSetFlags({ setString, setFile, setJson }: SourceOptions, what: string): void {
  for (const [flag, given] of Object.entries({ string: setString, file: setFile, json: setJson }))
    if (given?.length) throw new InputError(`--set-${flag} sets a chart's values, but ${what}`);
}

export function refuseValues(options: SourceOptions, what: string): void {
  const { parameters, valueFiles } = options;
  refuseSetFlags(options, what);
  if (!parameters?.length && !valueFiles?.length) return;
  const flag = parameters?.length ? '-p' : '--values';
  throw new InputError(`${flag} sets a chart's values or a KUDO package's parameters, but ${what}`);
}
