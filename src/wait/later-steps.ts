import type { Graph } from '../graph/graph.ts';
import { resourceOf } from '../graph/resource-of.ts';
import type { IgnorePolicy } from '../judge/recording-context.ts';
import type { Resource } from '../model/resource.ts';
import { type Labels, selects } from '../model/selector.ts';
import { type Fields, textMapAt } from '../model/untrusted.ts';
import { isCustomGroup } from '../objects/api-groups.ts';
import { podTemplateOf } from '../objects/pod-template.ts';
import { serviceKeysOf } from '../rules/built-in/cluster/serving.ts';

function podSelectorOf({ group, kind, body }: Resource): Labels {
  if (group === '' && kind === 'Service') return textMapAt(body, 'spec', 'selector');
  return kind === 'PodDisruptionBudget' ? textMapAt(body, 'spec', 'selector', 'matchLabels') : {};
}

/** What runs must work before the next step starts, whatever it lacks. */
function runsPods({ group, kind }: Resource): boolean {
  return group === 'apps' || group === 'batch' || kind === 'Pod' || kind === 'ReplicationController';
}

/** Ignores what only a later step of a deploy can fix. `own` has the keys of this step's objects. */
export function ignoreLaterSteps(later: readonly Fields[], own: ReadonlySet<string>, graph: Graph): IgnorePolicy {
  const coming = later.flatMap((object) => resourceOf(object) ?? []).filter(({ key }) => !own.has(key));
  const keys = new Set(coming.map(({ key }) => key));
  const podLabels = later
    .flatMap((object) => podTemplateOf(object) ?? [])
    .map((pod) => textMapAt(pod, 'metadata', 'labels'));
  const hasCustomKind = coming.some((resource) => isCustomGroup(resource.group));
  const hasVolume = coming.some(({ kind }) => kind === 'PersistentVolume');
  const servers = serviceKeysOf(coming);
  return ({ key, resource, finding, asked = [] }) => {
    if (keys.has(key)) return 'object';
    if (!resource || runsPods(resource)) return undefined;
    const matchLabels = podSelectorOf(resource);
    const selectsComing =
      Object.keys(matchLabels).length > 0 && podLabels.some((labels) => selects({ matchLabels }, labels));
    if (selectsComing) return 'object';
    if (finding.state === 'working' || finding.state === 'suspended') return undefined;
    const lacksComing =
      // A webhook may listen only once its configuration is there, and is probed then.
      (servers.has(key) && finding.confirmed === true) ||
      (hasCustomKind && finding.reason === 'SelectorMatchesNothing') ||
      (hasVolume && finding.reason === 'NoMatchingVolume') ||
      [...asked].some((other) => keys.has(other) && !graph.resource(other));
    return lacksComing ? 'finding' : undefined;
  };
}
