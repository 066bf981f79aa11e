/** The advisories that `check` would give after the deploy, as far as they follow from specs alone. */

import { isMetadataOnly } from '../graph/built-in-kinds.ts';
import { type Scope, scopeKey } from '../graph/facts.ts';
import { Graph } from '../graph/graph.ts';
import { resourceOf } from '../graph/resource-of.ts';
import { RecordingContext } from '../judge/recording-context.ts';
import type { FixStep } from '../model/report.ts';
import { type Fields, fieldsAt, textMapAt } from '../model/untrusted.ts';
import { RELEASE } from '../objects/managed-by.ts';
import type { Judging } from '../observe/view.ts';
import type { Manifest } from '../plan/plan.ts';
import { specAdvisories } from '../rules/advisories/index.ts';
import { fixSteps } from '../rules/fixes.ts';
import type { Overlay } from './overlay.ts';
import type { Problem } from './problem.ts';
import { isReplaced } from './services.ts';
import { wholeTemplateOf, whyIdle } from './templates.ts';

/** These fail a preflight, so references.ts has them, for custom resources too. */
const CHECKED_ELSEWHERE = ['SecretMissing', 'ConfigMapMissing', 'KeyMissing'];

/** The source may be for kubectl or Helm, so no fix should send people to a release of Verdict's. */
function withoutMarks(manifest: Manifest): Fields {
  const own = Object.entries(textMapAt(manifest, 'metadata', 'annotations')).filter(
    ([key]) => !key.startsWith(RELEASE),
  );
  return { ...manifest, metadata: { ...manifest.metadata, annotations: Object.fromEntries(own) } };
}

/** One pod with no status for each workload. */
function standInsFor(manifest: Manifest): Fields[] {
  const template = wholeTemplateOf(manifest);
  if (!template || template === manifest || whyIdle(manifest)) return [];
  const { apiVersion, kind, metadata } = manifest;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, controller: true }];
  const naming = { namespace: metadata.namespace, name: `${metadata.name}-${kind.toLowerCase()}`, ownerReferences };
  return [
    { apiVersion: 'v1', kind: 'Pod', metadata: { ...fieldsAt(template, 'metadata'), ...naming }, spec: template.spec },
  ];
}

async function load(scope: Scope, graph: Graph, overlay: Overlay): Promise<void> {
  const { group, kind, namespace } = scope;
  const type = overlay.served.byKind(scope);
  const metadataOnly = isMetadataOnly(scope) || kind === 'Secret' || kind === 'ConfigMap';
  const objects = type ? await overlay.allLive(type, { namespace, metadataOnly: metadataOnly || undefined }) : [];
  graph.putFact({ fact: 'list', group, kind, namespace, refusal: objects ? undefined : 'It may not be listed' });
  for (const object of objects ?? []) {
    const resource = kind === 'Pod' && isReplaced(object, overlay) ? undefined : resourceOf(object);
    if (resource && !graph.resource(resource.key)) graph.put(resource);
  }
}

/** The object to edit may not exist yet. */
const withoutEditCommand = (step: FixStep): FixStep =>
  step.command?.startsWith('kubectl edit ') ? { text: step.text } : step;

export async function findAdvisories(overlay: Overlay, { rules, settings }: Judging): Promise<Problem[]> {
  const graph = new Graph();
  const subjects = overlay.manifests.flatMap((manifest) => {
    const resource = resourceOf(withoutMarks(manifest));
    return resource ? { manifest, resource } : [];
  });
  const standIns = overlay.manifests.flatMap(standInsFor).flatMap((pod) => resourceOf(pod) ?? []);
  for (const resource of [...subjects.map((subject) => subject.resource), ...standIns]) graph.put(resource);

  const asked = new Map<string, Scope>();
  const onDemand = (scope: Scope): void => void asked.set(scopeKey(scope), scope);
  const inputs = { graph, rules, settings, now: overlay.client.now(), onDemand };
  for (;;) {
    const loaded = asked.size;
    const problems = subjects.flatMap(({ manifest, resource }) =>
      specAdvisories(resource, new RecordingContext(inputs, resource))
        .filter(({ reason }) => !CHECKED_ELSEWHERE.includes(reason))
        .map(
          (advisory): Problem => ({
            ...advisory,
            manifest,
            fix: fixSteps(advisory.fix).map(withoutEditCommand),
            doubt: '',
          }),
        ),
    );
    if (asked.size === loaded) return problems;
    await Promise.all([...asked.values()].slice(loaded).map((scope) => load(scope, graph, overlay)));
  }
}
