import type { Manifest, Rendering } from '../plan/plan.ts';
import type { Source } from '../plan/source.ts';
import { digestOf } from './digest.ts';
import { orderObjects } from './order/order-objects.ts';

/** A source whose objects depend on neither the release nor the cluster. */
export function fixedSource(naming: Pick<Source, 'kind' | 'identity' | 'name'>, manifests: Manifest[]): Source {
  return {
    ...naming,
    digest: digestOf(manifests),
    compile: (context): Promise<Rendering> =>
      orderObjects(
        manifests.map((manifest) => ({ manifest })),
        context,
      ),
  };
}
