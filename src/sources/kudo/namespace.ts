import { hasCode } from '../../kube/errors.ts';
import { getObject } from '../../kube/objects.ts';
import { InputError } from '../../model/errors.ts';
import { fieldsAt, isFields } from '../../model/untrusted.ts';
import { NAMESPACES } from '../../objects/core-types.ts';
import type { Phase } from '../../plan/plan.ts';
import type { CompileContext } from '../../plan/source.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import { type Instance, renderText, templatePath } from './instance.ts';

/** A phase that makes the release's namespace from `namespaceManifest`, if the cluster lacks it. */
export async function namespacePhases(instance: Instance, { client, signal }: CompileContext): Promise<Phase[]> {
  const { namespace: name, operator } = instance;
  if (!operator.namespaceManifest || client === undefined) return [];
  const exists = await getObject(client, NAMESPACES, { name }, { signal }).catch((error: unknown) => {
    if (hasCode(error, 403)) return true;
    throw error;
  });
  if (exists) return [];
  const path = templatePath(instance, operator.namespaceManifest);
  const [given] = parseYaml(renderText(instance, operator.namespaceManifest), `${path} (rendered)`);
  if (!isFields(given) || given.kind !== 'Namespace') throw new InputError(`${path}: must hold a Namespace`);
  const manifest = {
    ...given,
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { ...fieldsAt(given, 'metadata'), name },
  };
  const tasks = [{ kind: 'apply' as const, objects: [{ manifest, createOnly: true }] }];
  return [{ name: 'namespace', strategy: 'serial', steps: [{ name: 'namespace', tasks }] }];
}
