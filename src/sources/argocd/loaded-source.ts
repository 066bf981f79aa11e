import type { Manifest } from '../../plan/plan.ts';
import type { CompileContext } from '../../plan/source.ts';

/** One source of an Application, fetched and ready to render. */
export interface LoadedSource {
  digest: string;
  isChart?: boolean;
  readsCluster?: boolean;
  manifests(context: CompileContext): Promise<Manifest[]>;
}
