/** Reads the scheduler's message, for what the nodes alone do not show, and where they cannot be seen. */

import { podResources } from '../../../fit/requests.ts';
import { PVC } from '../../../graph/kinds/storage.ts';
import { describeQuantity } from '../../../model/quantity.ts';
import { formatLabels } from '../../../model/selector.ts';
import { listing } from '../../../model/wording.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { pvcNamesOf } from '../pod/volumes.ts';
import { explainDevices } from './devices.ts';
import type { Explanation } from './explanation.ts';
import { explainAffinity, explainAntiAffinity, explainOthersAntiAffinity, type Placement } from './pod-affinity.ts';

interface Objection {
  pattern: RegExp;
  /** Looks for the objects behind it. */
  explain?(placement: Placement, context: Context, message: string): Explanation | undefined;
  otherwise?: { diagnosis: Explanation['diagnosis']; why: string; remedy: string };
}

function explainInsufficient({ pod }: Placement, context: Context, message: string): Explanation {
  const lacking = [...message.matchAll(/(?<!\d)(\d+) Insufficient ([\w./-]*\w)/g)];
  // A node may lack several resources. The one that most nodes lack is the one to change.
  const most = Math.max(...lacking.map(([, nodes]) => Number(nodes)));
  const resources = lacking.filter(([, nodes]) => Number(nodes) === most).map(([, , resource = '']) => resource);
  const requests = podResources(pod.body.spec ?? {}, 'requests');
  const amounts = resources.map((resource) => {
    const amount = requests.get(resource);
    return amount === undefined ? resource : describeQuantity(resource, amount);
  });
  return {
    diagnosis: 'NodesFull',
    why: `it asks for ${listing(amounts)}, and no node that it could use has that much free`,
    fix: editFix(`Add a node with room, or lower the request for ${listing(resources)}`, pod, context),
  };
}

function explainStorage({ pod }: Placement, context: Context): Explanation | undefined {
  const unbound = pvcNamesOf(pod).flatMap((name) => context.get(PVC, name) ?? []);
  const pvc = unbound.find(({ body }) => body.status?.phase !== 'Bound');
  if (!pvc) return undefined;
  return {
    diagnosis: 'NoStorageCapacity',
    why: `PVC ${pvc.name} asks for ${pvc.body.spec?.resources?.requests?.storage}, and its driver has less storage free on every node that it could use`,
    fix: editFix('Add storage to a node, or ask for a smaller volume', pvc, context),
  };
}

function explainSelection({ pod }: Placement, context: Context): Explanation {
  const { nodeSelector, affinity } = pod.body.spec ?? {};
  const fields = [
    ...(nodeSelector ? [`nodeSelector ${formatLabels(nodeSelector)}`] : []),
    ...(affinity?.nodeAffinity || !nodeSelector ? ['node affinity'] : []),
  ].join(' and ');
  return {
    diagnosis: nodeSelector ? 'NodeSelectorUnmatched' : 'NodeAffinityUnmatched',
    why: `no node that takes pods matches its ${fields}`,
    fix: editFix(`Label a node to match, or correct the ${fields}`, pod, context),
  };
}

const NO_SPREAD_LABEL =
  /(?:(?<!\d)(\d+) node\(s\) didn't match pod )?topology spread constraints \(missing required label\)/;

function explainSpreadLabel({ pod, usable }: Placement, context: Context, message: string): Explanation {
  return {
    diagnosis: 'TopologySpreadUnmet',
    why: 'the nodes lack the label that its topologySpreadConstraints spread by',
    fix: editFix('Label the nodes, or correct topologyKey', pod, context),
    // A node that is only full may have the label.
    isPermanent: usable.length > 0 && Number(NO_SPREAD_LABEL.exec(message)?.[1]) >= usable.length,
  };
}

function explainTaint({ pod }: Placement, context: Context, message: string): Explanation {
  // Since 1.34 the message names no taint.
  const named = [...message.matchAll(/taint \{([^:{}]+): ([^{}]*)\}/g)].map(
    ([, key, value]) => `${key}${value && `=${value}`}`,
  );
  const own = named.filter((taint) => !taint.startsWith('node-role.kubernetes.io/'));
  const taint = named.length > 0 ? `the taint ${listing(own.length > 0 ? own : named)}` : 'a taint';
  return {
    diagnosis: 'TaintNotTolerated',
    why: `the nodes have ${taint}, which it does not tolerate`,
    fix: editFix('Add a node without that taint, or add a toleration', pod, context),
  };
}

/**
 * The scheduler counts each node under the first filter that refuses it, so the last filter in its message is about
 * the nodes that came nearest. These are in the reverse order of its filters:
 * https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/apis/config/v1/default_plugins.go
 */
const OBJECTIONS: Objection[] = [
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/dynamicresources/dynamicresources.go
  {
    pattern: /allocate all claims|resourceclaim|device class/i,
    explain: ({ pod }, context) => explainDevices(pod, context),
    otherwise: {
      diagnosis: 'DevicesUnavailable',
      why: 'no node has the devices of its ResourceClaims free',
      remedy: 'Provide those devices, or correct resourceClaims',
    },
  },
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/interpodaffinity/filtering.go
  {
    pattern: /existing pods anti-affinity/,
    explain: explainOthersAntiAffinity,
    otherwise: {
      diagnosis: 'AntiAffinityConflict',
      why: 'the required anti-affinity of other pods keeps it away',
      remedy: "Add a node, or change the labels that the other pods' anti-affinity selects",
    },
  },
  {
    pattern: /anti-affinity/,
    explain: explainAntiAffinity,
    otherwise: {
      diagnosis: 'AntiAffinityConflict',
      why: 'its required anti-affinity excludes the nodes that it could use',
      remedy: 'Add a node, or make the anti-affinity preferred',
    },
  },
  {
    pattern: /pod affinity/,
    explain: explainAffinity,
    otherwise: {
      diagnosis: 'AffinityPartnerMissing',
      why: 'no node that it could use is near the pods of its required pod affinity',
      remedy: 'Make room near those pods, or make the pod affinity preferred',
    },
  },
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/podtopologyspread/plugin.go
  {
    pattern: NO_SPREAD_LABEL,
    explain: explainSpreadLabel,
  },
  {
    pattern: /topology spread/,
    otherwise: {
      diagnosis: 'TopologySpreadUnmet',
      why: 'every node with room would break its topologySpreadConstraints',
      remedy: 'Add a node where it has the fewest pods, or set whenUnsatisfiable to ScheduleAnyway',
    },
  },
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/volumebinding/binder.go
  { pattern: /enough free storage/, explain: explainStorage },
  {
    pattern: /volume node affinity|PersistentVolume's node affinity|volume zone/,
    otherwise: {
      diagnosis: 'VolumeOnOtherNode',
      why: 'its volume is tied to a node or zone where it cannot run',
      remedy: "Add a node where the pod's volume is, or use another volume",
    },
  },
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/nodevolumelimits/csi.go
  {
    pattern: /max volume count/,
    otherwise: {
      diagnosis: 'NodesFull',
      why: 'the nodes that it could use can attach no more volumes',
      remedy: 'Add a node, or use fewer volumes',
    },
  },
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/volumerestrictions/volume_restrictions.go
  {
    pattern: /ReadWriteOncePod/,
    otherwise: {
      diagnosis: 'VolumeInUse',
      why: 'another pod uses its ReadWriteOncePod PVC',
      remedy: 'Stop the other pod, or give this one a PVC of its own',
    },
  },
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/noderesources/fit.go
  { pattern: /\d Insufficient \w/, explain: explainInsufficient },
  {
    pattern: /Too many pods/,
    otherwise: {
      diagnosis: 'NodesFull',
      why: 'the nodes that it could use run as many pods as they may',
      remedy: 'Add a node, or run fewer pods',
    },
  },
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/nodeports/node_ports.go
  {
    pattern: /free ports/,
    otherwise: {
      diagnosis: 'HostPortInUse',
      why: 'its hostPort is in use on every node that it could use',
      remedy: 'Add a node, or remove the hostPort',
    },
  },
];

/** What `fitOnNodes` tells better. Each is only the answer where the nodes cannot be seen. */
const NODE_OBJECTIONS: Objection[] = [
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/nodeaffinity/node_affinity.go
  { pattern: /node affinity|node selector/, explain: explainSelection },
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/tainttoleration/taint_toleration.go
  { pattern: /taint/, explain: explainTaint },
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/scheduler/framework/plugins/nodeunschedulable/node_unschedulable.go
  {
    pattern: /were unschedulable/,
    explain: (_, context) => ({
      diagnosis: 'NodesCordoned',
      why: 'the nodes are cordoned',
      fix: { text: 'Uncordon a node when its maintenance is over', command: kubectl(context, ['get', 'nodes']) },
    }),
  },
];

/** The message without what it says of preemption, which repeats the counts. */
export function objectionsIn(message: string): string {
  const end = message.search(/(no new claims to deallocate, |still not schedulable, )?preemption:/);
  return (end < 0 ? message : message.slice(0, end)).trim().replace(/\.$/, '');
}

export function explainObjections(placement: Placement, message: string, context: Context): Explanation | undefined {
  const candidates = placement.usable.length > 0 ? OBJECTIONS : [...OBJECTIONS, ...NODE_OBJECTIONS];
  const { explain, otherwise } = candidates.find(({ pattern }) => pattern.test(message)) ?? {};
  const found = explain?.(placement, context, message);
  if (found || !otherwise) return found;
  return { diagnosis: otherwise.diagnosis, why: otherwise.why, fix: editFix(otherwise.remedy, placement.pod, context) };
}
