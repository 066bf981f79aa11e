import type { Manifest } from '../../deploy/plan.ts';
import type { CompileContext } from '../../deploy/source.ts';

/** One source of an Application, fetched and ready to render. */
export interface LoadedSource {
  digest: string;
  isChart?: boolean;
  readsCluster?: boolean;
  manifests(context: CompileContext): Promise<Manifest[]>;
}
