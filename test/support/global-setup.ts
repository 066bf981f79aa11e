import { join } from 'node:path';
import { ROOT, succeed } from './process.ts';

/** Gives the shared cluster the storage classes and the CRD that the scenarios use. */
export default async function setup() {
  const { VERDICT_TEST_KUBECONFIG: kubeconfig, VERDICT_TEST_TOOLS: tools } = process.env;
  if (!kubeconfig || !tools) return;
  const manifest = join(ROOT, 'test/fixtures/scenarios/cluster-prereqs.yaml');
  await succeed(join(tools, 'kubectl'), ['--kubeconfig', kubeconfig, '--cache-dir=', 'apply', '-f', manifest]);
}
