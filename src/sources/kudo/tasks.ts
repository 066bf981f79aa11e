import type { ServedTypes } from '../../kube/served-types.ts';
import { InputError } from '../../model/errors.ts';
import { groupKindOf } from '../../model/ref.ts';
import { didYouMean } from '../../model/wording.ts';
import type { Manifest, Task } from '../../plan/plan.ts';
import { refOfManifest } from '../../plan/plan-contents.ts';
import { typesAmong, writeRank } from '../order/kinds.ts';
import { compileChild } from './child.ts';
import { restartOf, withConventions } from './conventions.ts';
import { type Instance, type Position, renderObjects } from './instance.ts';
import type { KudoTask } from './operator.ts';
import { parseBoolean } from './parameters.ts';
import { compilePipe } from './pipe.ts';

export interface Compilation {
  instance: Instance;
  served: ServedTypes | undefined;
  warn(message: string): void;
}

/** A Dummy that is done is no task at all. */
export function compileTask(task: KudoTask, position: Position, compilation: Compilation): Task[] {
  const { instance, warn } = compilation;
  const { kind, name, spec } = task;
  if (kind === 'Pipe') return [compilePipe(task, instance, position)];
  if (kind === 'KudoOperator') return [compileChild(task, instance, warn)];
  if (kind === 'Dummy') {
    const why = spec.wantErr ? 'with wantErr: true, so it always fails' : 'without done: true, so it can never finish';
    return spec.done && !spec.wantErr ? [] : [{ kind: 'fail', message: `Task ${name} is a Dummy ${why}` }];
  }
  const manifests = placed(
    spec.resources.flatMap((template) => renderObjects(instance, template, position)),
    compilation,
  );
  if (kind === 'Delete' || (kind === 'Toggle' && !isOn(spec.parameter, name, instance))) {
    return [{ kind: 'delete', objects: manifests.map(refOfManifest) }];
  }
  const objects = manifests
    .toSorted((a, b) => writeRank(groupKindOf(a)) - writeRank(groupKindOf(b)))
    .map((manifest) => ({
      manifest: withConventions(manifest, instance, position),
      skipValidation: true,
      ...restartOf(manifest),
    }));
  return [{ kind: 'apply', objects }];
}

/** KUDO puts every object in the instance's namespace, whatever its template says. */
function placed(manifests: Manifest[], { instance, served }: Compilation): Manifest[] {
  const typeOf = typesAmong(manifests, served);
  return manifests.map((manifest) => {
    const { namespace: _, ...metadata } = manifest.metadata;
    return {
      ...manifest,
      metadata: typeOf(manifest).namespaced ? { ...metadata, namespace: instance.namespace } : metadata,
    };
  });
}

function isOn(parameter: string, task: string, { values, bundle }: Instance): boolean {
  const use = `${bundle.path}: task ${task} toggles on the parameter ${parameter}`;
  if (!Object.hasOwn(values, parameter)) {
    throw new InputError(`${use}, which params.yaml lacks${didYouMean(parameter, Object.keys(values))}`);
  }
  const value = parseBoolean(values[parameter] ?? '');
  if (value === undefined) throw new InputError(`${use}, which must be true or false`);
  return value;
}
