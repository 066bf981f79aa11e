import * as v from 'valibot';
import { InputError } from '../../model/errors.ts';
import type { ChildTask } from '../../plan/plan.ts';
import type { Bundle } from './bundle.ts';
import { isPinned } from './dependencies.ts';
import { type Instance, renderText, templatePath } from './instance.ts';
import type { KudoChildTask } from './operator.ts';
import { parsePackage } from './package.ts';
import { parseParameterFile } from './parameter-files.ts';

const texts = v.record(v.string(), v.string());

const bundle: v.GenericSchema<Bundle> = v.object({
  path: v.string(),
  operator: v.string(),
  params: v.string(),
  templates: texts,
  dependencies: v.record(
    v.string(),
    v.lazy(() => bundle),
  ),
});

const childSpec = v.object({ kind: v.literal('kudo'), bundle, given: texts, pipeImage: v.optional(v.string()) });

export type ChildSpec = v.InferOutput<typeof childSpec>;

export function compileChild(
  { name, spec }: KudoChildTask,
  parent: Instance,
  warn: (message: string) => void,
): ChildTask {
  const found = parent.bundle.dependencies[name];
  if (found === undefined) throw new InputError(`${parent.bundle.path}: the package of task ${name} is missing`);
  const { operator } = parsePackage(found);
  if (!isPinned(operator, spec)) {
    warn(
      `Task ${name} asks for ${operator.name} ${versionOf(spec)}, but gets ${versionOf(operator)} from ${found.path}`,
    );
  }
  const file = spec.parameterFile;
  const given = file ? parseParameterFile(renderText(parent, file), `${templatePath(parent, file)} (rendered)`) : {};
  const child: ChildSpec = { kind: 'kudo', bundle: found, given, pipeImage: parent.pipeImage };
  return { kind: 'child', name: spec.instanceName || `${parent.name}-${operator.name}`, spec: child };
}

function versionOf({ operatorVersion, appVersion }: Omit<KudoChildTask['spec'], 'package'>): string {
  return [operatorVersion, appVersion && `(app ${appVersion})`].filter(Boolean).join(' ');
}

/** The task may have come from a release record. */
export function parseChildSpec({ name, spec }: ChildTask): ChildSpec {
  const { success, output } = v.safeParse(childSpec, spec);
  if (!success) throw new InputError(`The recorded package of ${name} cannot be read; apply its parent again`);
  return output;
}
