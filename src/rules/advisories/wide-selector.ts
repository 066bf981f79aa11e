/** A Service whose selector also takes the pods of a workload that does not serve it. */

import { POD, type Pod } from '../../graph/kinds/pods.ts';
import { listing } from '../../model/wording.ts';
import { type Service, workloadOf } from '../built-in/network/backends.ts';
import { declaredPorts, isLive, isReady } from '../built-in/pod/containers.ts';
import { isTask } from '../built-in/pod/lifecycle.ts';
import { portState } from '../built-in/pod/ports.ts';
import type { Advisory } from '../finding.ts';
import { editFix } from '../fixes.ts';
import type { Context } from '../rule.ts';

/** Labels that differ from revision to revision, or from pod to pod. */
const PASSING_LABEL = /hash|version|revision|chart|generation|pod-name|pod-index/;

function hasPort(pod: Pod, port: string): boolean {
  const probes = (pod.body.derived?.setup ?? []).flatMap(({ probes = [] }) => probes);
  const isDeclared = declaredPorts(pod).some(({ name, number }) => port === name || port === String(number));
  return isDeclared || probes.some((probe) => probe.port === port);
}

function labelToAdd(meant: readonly Pod[], strays: readonly Pod[]): string | undefined {
  const found = Object.entries(meant[0]?.metadata.labels ?? {}).find(([key, value]) => {
    const hasIt = ({ metadata }: Pod): boolean => metadata.labels?.[key] === value;
    return !PASSING_LABEL.test(key) && meant.every(hasIt) && !strays.some(hasIt);
  });
  return found?.join('=');
}

export function findWideSelector(service: Service, context: Context): Advisory[] {
  const { selector: matchLabels = {}, clusterIP, ports = [] } = service.body.spec ?? {};
  const targets = ports.map(({ port, targetPort = String(port) }) => targetPort);
  // Kubernetes sends nothing to a pod that lacks a named port.
  const numbered = targets.filter((target) => /^\d+$/.test(target));
  if (clusterIP === 'None' || numbered.length === 0 || Object.keys(matchLabels).length === 0) return [];
  const selected = context.select(POD, { matchLabels });
  if (new Set(selected.map(workloadOf)).size < 2) return [];

  // A pod with no status stands for a template that is not applied yet.
  const pods = selected.filter((pod) => isLive(pod) && (isReady(pod) || !pod.body.status?.phase));
  const meant = pods.filter((pod) => targets.some((target) => hasPort(pod, target)));
  const answers = (pod: Pod): boolean =>
    numbered.some((target) => portState(pod, Number(target), context.atHand())?.outcome === 'listening');
  const served = new Set([...meant, ...pods.filter(answers)].map(workloadOf));
  const strays = pods.filter((pod) => !served.has(workloadOf(pod)) && !isTask(pod, context.atHand()));
  const port = numbered.find((target) => meant.some((pod) => hasPort(pod, target)));
  if (strays.length === 0 || port === undefined) return [];
  const label = labelToAdd(meant, strays);
  const others = listing([...new Set(strays.map(workloadOf))]);
  const instruction = label
    ? `Add ${label} to the selector`
    : `Give the pods of ${listing([...served])} a label of their own, and add it to the selector`;
  return [
    {
      reason: 'SelectorTooWide',
      message: `Its selector also takes the pods of ${others}, which declare no port ${port}, so the requests that go there will be refused`,
      evidence: [`${strays.length} of its ${pods.length} pods lack the port; those of ${listing([...served])} have it`],
      fix: editFix(instruction, service, context),
    },
  ];
}
