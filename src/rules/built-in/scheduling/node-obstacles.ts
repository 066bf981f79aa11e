/** Words and fixes for what `fitOnNodes` finds. */

import { type ClosedNodes, formatTaint, type NodeObstacle } from '../../../fit/nodes.ts';
import { describeQuantity, formatQuantity } from '../../../model/quantity.ts';
import type { FixStep } from '../../../model/report.ts';
import { formatRequirement, type LabelRequirement } from '../../../model/selector.ts';
import { listing, nearMatch } from '../../../model/wording.ts';
import { linksTo } from '../../finding.ts';
import { kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { type Explanation, listNodes } from './explanation.ts';

/** The spec may be that of a live pod, or of a manifest that was never applied. */
interface Fixes extends Pick<Context, 'settings'> {
  /** Adds where to make the change. */
  edit(instruction: string): FixStep;
}

type Unmatched = Extract<NodeObstacle, { requirements: unknown }>;

/** More names than this make a command too long to read, and the first few nodes are enough for one pod. */
const MOST_IN_COMMAND = 5;

/** What was probably meant, where a label's key or value is close to one that the nodes have. */
function correction({ key = '', operator, values = [] }: LabelRequirement, { nodes }: Unmatched): string | undefined {
  if (operator !== 'In' && operator !== 'Exists') return undefined;
  const present = new Set(nodes.flatMap(({ metadata }) => metadata.labels?.[key] ?? []));
  if (present.size === 0)
    return nearMatch(key, new Set(nodes.flatMap(({ metadata }) => Object.keys(metadata.labels ?? {}))));
  // Zones, pools and machine types differ from their neighbours by a digit or a last letter, and that is no typo.
  const stem = (value: string): string => value.replace(/\d+|(?<=\d|-)[a-z]$/g, '');
  const [match] = values.flatMap(
    (value) =>
      nearMatch(
        value,
        [...present].filter((one) => stem(one) !== stem(value)),
      ) ?? [],
  );
  return match;
}

function explainUnmatched(obstacle: Unmatched, fixes: Fixes): Explanation {
  const { kind, requirements, nodes } = obstacle;
  const field = kind === 'nodeSelector' ? 'nodeSelector' : 'node affinity';
  const asked = requirements.map(formatRequirement).join(' and ');
  const [only] = requirements.length === 1 ? requirements : [];
  const meant = only && correction(only, obstacle);
  const evidence = requirements.map(({ key = '' }) => {
    const values = new Set(nodes.flatMap(({ metadata }) => metadata.labels?.[key] ?? []));
    return values.size > 0 ? `The nodes have ${key}=${listing([...values], 6)}` : `No node has a label ${key}`;
  });
  const remedy = meant
    ? `Change the ${field} to ${meant}`
    : `Give a node the labels for ${asked}, or correct the ${field}`;
  return {
    diagnosis: kind === 'nodeSelector' ? 'NodeSelectorUnmatched' : 'NodeAffinityUnmatched',
    why: `its ${field} asks for ${asked}, and no node that takes pods matches${meant ? `; did you mean ${meant}?` : ''}`,
    evidence,
    fix: fixes.edit(remedy),
    isPermanent: true,
  };
}

function explainTooLarge(obstacle: Extract<NodeObstacle, { kind: 'too-large' }>, fixes: Fixes): Explanation {
  const { resource, requested, largest, isNarrowed } = obstacle;
  const asked = `it asks for ${describeQuantity(resource, requested, Math.ceil)}`;
  const most = formatQuantity(resource, largest, Math.floor);
  const node = isNarrowed ? 'node that it could use' : 'node';
  const remedy =
    largest === 0
      ? `Add a node with ${resource} and its device plugin, or remove that request`
      : `Add a larger node, or lower the request for ${resource} to less than ${most}`;
  return {
    diagnosis: 'RequestExceedsNodes',
    why: largest === 0 ? `${asked}, and no ${node} has any` : `${asked}, and the largest ${node} has ${most}`,
    fix: fixes.edit(remedy),
    isPermanent: true,
  };
}

/** `Node/a and Node/b are cordoned`. */
export function describeClosed(closed: ClosedNodes): string {
  const isOne = closed.nodes.length === 1;
  const nodes = listNodes(closed.nodes);
  if (closed.kind === 'tainted') return `${nodes} ${isOne ? 'has' : 'have'} the taint ${formatTaint(closed.taint)}`;
  return `${nodes} ${isOne ? 'is' : 'are'} ${closed.kind === 'down' ? 'not healthy' : 'cordoned'}`;
}

function explainClosed(closed: ClosedNodes, fixes: Fixes): Explanation {
  const why = describeClosed(closed);
  const names = closed.nodes.slice(0, MOST_IN_COMMAND).map(({ name }) => name);
  if (closed.kind === 'tainted') {
    const taint = formatTaint(closed.taint);
    const untaint = kubectl(fixes, ['taint', 'node', ...names, `${taint}-`]);
    return {
      diagnosis: 'TaintNotTolerated',
      why: `${why}, which it does not tolerate`,
      fix: [
        fixes.edit(`If it should run there, add a toleration for ${taint}`),
        { text: 'If the taint is a mistake, remove it', command: untaint },
      ],
      isPermanent: true,
    };
  }
  if (closed.kind === 'cordoned') {
    const fix = { text: 'Uncordon when the maintenance is over', command: kubectl(fixes, ['uncordon', ...names]) };
    return { diagnosis: 'NodesCordoned', why, fix };
  }
  return {
    diagnosis: 'NodesUnhealthy',
    why: `${why}, and it can use no other`,
    fix: { text: 'Repair or replace the node', command: kubectl(fixes, ['describe', 'node', ...names]) },
    links: linksTo(closed.nodes.slice(0, MOST_IN_COMMAND), 'explains'),
  };
}

export function explainObstacle(obstacle: NodeObstacle, fixes: Fixes): Explanation {
  switch (obstacle.kind) {
    case 'no-nodes':
      // A cluster that scales from zero looks like this for minutes.
      return { diagnosis: 'NoNodes', why: 'the cluster has no nodes', fix: 'Add a node to the cluster' };
    case 'nodeSelector':
    case 'nodeAffinity':
      return explainUnmatched(obstacle, fixes);
    case 'too-large':
      return explainTooLarge(obstacle, fixes);
    default:
      return explainClosed(obstacle, fixes);
  }
}
