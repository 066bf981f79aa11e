/** Every check that needs only the manifests and read access. `preflight` fails on them, and `apply` warns. */

import { resourceOf } from '../graph/resource-of.ts';
import type { KubeClient } from '../kube/client.ts';
import { didYouMean } from '../model/wording.ts';
import type { Judging } from '../observe/view.ts';
import type { Manifest } from '../plan/plan.ts';
import { overrideFor, type Settings } from '../rules/settings.ts';
import { checkLimitRanges, checkPodSecurity } from './admission.ts';
import { findAdvisories } from './advisories.ts';
import { checkBackends } from './backends.ts';
import { checkMemoryLimit, checkNodes } from './nodes.ts';
import { Overlay } from './overlay.ts';
import type { Problem } from './problem.ts';
import { checkQuotas } from './quotas.ts';
import { checkReferences } from './references.ts';
import { checkProbePorts, checkService } from './services.ts';

const CHECKS = [
  checkReferences,
  checkBackends,
  checkService,
  checkProbePorts,
  checkLimitRanges,
  checkPodSecurity,
  checkNodes,
  checkMemoryLimit,
];

export function isIgnored({ manifest, reason }: Problem, settings: Settings): boolean {
  const resource = resourceOf(manifest);
  if (!resource) return false;
  return (
    resource.metadata.annotations?.['kube-verdict/ignore'] === 'true' ||
    overrideFor('ignore', settings, resource, reason)?.ignore === true
  );
}

function byNamespace(manifests: readonly Manifest[]): Map<string, Manifest[]> {
  const groups = new Map<string, Manifest[]>();
  for (const manifest of manifests) {
    const { namespace } = manifest.metadata;
    if (namespace !== undefined && !groups.get(namespace)?.push(manifest)) groups.set(namespace, [manifest]);
  }
  return groups;
}

export interface ProblemRequest extends Judging {
  /** The release's own, which the tool that deploys it may create. */
  namespace: string;
}

async function checkNamespace(
  name: string,
  [manifest]: readonly Manifest[],
  own: string,
  overlay: Overlay,
): Promise<Problem[]> {
  if (!manifest || (await overlay.find({ apiVersion: 'v1', kind: 'Namespace', name })) !== 'absent') return [];
  const guess = didYouMean(name, await overlay.names({ apiVersion: 'v1', kind: 'Namespace' }));
  return [
    {
      manifest,
      reason: 'DependencyMissing',
      message: `Neither the cluster nor the source has Namespace/${name}${guess}`,
      fix: `Create Namespace/${name} first, add it to the source, or name another`,
      doubt: name === own ? 'The deploy may create it, with --create-namespace' : undefined,
    },
  ];
}

/** `manifests` have their names and namespaces. `blindSpots` say what could not be checked. */
export async function findProblems(
  client: KubeClient,
  manifests: readonly Manifest[],
  { rules, settings, namespace }: ProblemRequest,
): Promise<{ problems: Problem[]; blindSpots: string[]; sawNothing: boolean }> {
  const overlay = new Overlay(client, await client.discover(), manifests);
  const aimed = { ...settings, context: client.context };
  const found = await Promise.all([
    ...overlay.manifests.flatMap((manifest) => CHECKS.map((check) => check(manifest, overlay, aimed))),
    ...[...byNamespace(overlay.manifests)].flatMap(([name, inside]) => [
      checkNamespace(name, inside, namespace, overlay),
      checkQuotas(name, inside, overlay),
    ]),
    findAdvisories(overlay, { rules, settings: aimed }),
  ]);
  return {
    problems: found.flat().filter((problem) => !isIgnored(problem, settings)),
    blindSpots: overlay.blindSpots(),
    sawNothing: overlay.sawNothing,
  };
}
