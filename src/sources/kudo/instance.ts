import { join } from 'node:path';
import { formatSize } from '../../files/limits.ts';
import { InputError } from '../../model/errors.ts';
import type { Fields } from '../../model/untrusted.ts';
import { withoutOverriddenVariables } from '../../objects/env.ts';
import { containersOf, podTemplateOf } from '../../objects/pod-template.ts';
import type { Manifest } from '../../plan/plan.ts';
import { labelOfManifest } from '../../plan/plan-contents.ts';
import { parseOutput } from '../manifest.ts';
import { renderTemplate } from './go-template/index.ts';
import { MAX_RENDERED_SIZE } from './limits.ts';
import type { Package } from './package.ts';
import { templateValue, type Values } from './parameters.ts';

/** A package with its name, namespace and values: all that its templates depend on. */
export interface Instance extends Package {
  name: string;
  namespace: string;
  values: Values;
  pipeImage: string | undefined;
  /** Counts what has been rendered for it so far. */
  rendered: { size: number };
}

/** Where in a plan a task is used. */
export interface Position {
  plan: string;
  phase: string;
  step: string;
  /** The names of the plan's pipe results, by key. */
  pipes: Record<string, string>;
}

export const templatePath = ({ bundle }: Instance, template: string): string =>
  join(bundle.path, 'templates', template);

/** Without a position, as for a child's parameter file, the variables of the plan are absent. */
export function renderText(instance: Instance, template: string, position?: Position): string {
  const { operator, parameters, values } = instance;
  const variables: Fields = {
    Name: instance.name,
    Namespace: instance.namespace,
    OperatorName: operator.name,
    OperatorVersion: operator.operatorVersion,
    AppVersion: operator.appVersion,
    Params: Object.fromEntries(parameters.map((one) => [one.name, templateValue(one, values[one.name] ?? '')])),
    PlanName: position?.plan,
    PhaseName: position?.phase,
    StepName: position?.step,
    Pipes: position?.pipes,
  };
  const source = instance.bundle.templates[template] ?? '';
  const text = renderTemplate(source, variables, { fileName: templatePath(instance, template) });
  instance.rendered.size += text.length;
  if (instance.rendered.size <= MAX_RENDERED_SIZE) return text;
  throw new InputError(`${instance.bundle.path}: its plans render to more than ${formatSize(MAX_RENDERED_SIZE)}`);
}

export function renderObjects(instance: Instance, template: string, position?: Position): Manifest[] {
  const path = templatePath(instance, template);
  // KUDO splits on the dashes alone, so a trim marker may pull a document up to them.
  const text = renderText(instance, template, position).replace(/\n---(?=\S)/g, '$&\n');
  const manifests = parseOutput(text, `${path} (rendered)`);
  const nameless = manifests.find(({ metadata }) => !metadata.name);
  if (nameless) throw new InputError(`${path}: ${labelOfManifest(nameless)} has only a generateName; give it a name`);
  // KUDO's create lets a container set a variable twice, so packages do, and need no warning of it.
  for (const container of manifests.map(podTemplateOf).flatMap(containersOf))
    if (Array.isArray(container.env)) container.env = withoutOverriddenVariables(container.env);
  return manifests;
}
