import { builtInKind } from '../graph/built-in-kinds.ts';
import { groupOf, labelOf, type Ref } from '../model/ref.ts';
import type { FixStep } from '../model/report.ts';
import type { Resource } from '../model/resource.ts';
import { listing, shellWord } from '../model/wording.ts';
import { type Manager, managersOf } from '../objects/managed-by.ts';
import type { Fix } from './finding.ts';
import type { Context } from './rule.ts';

type Aimed = Pick<Context, 'settings'>;

/** A command to print, with every word quoted and with its namespace and context. */
export function aimed({ settings }: Aimed, words: readonly string[], namespace?: string): string {
  const aim = [...(namespace ? ['-n', namespace] : []), ...(settings.context ? ['--context', settings.context] : [])];
  return [...words, ...aim].map(shellWord).join(' ');
}

export function kubectl(context: Aimed, words: readonly string[], namespace?: string): string {
  return aimed(context, ['kubectl', ...words], namespace);
}

/** `kubectl VERB kind/name MORE`. A custom kind gets its group, as several operators may share a kind's name. */
export function kubectlOn(context: Aimed, verb: string, target: Ref, ...more: string[]): string {
  const group = groupOf(target.apiVersion);
  const suffix = group === '' || builtInKind({ group, kind: target.kind }) ? '' : `.${group}`;
  const words = [...verb.split(' '), `${target.kind.toLowerCase()}${suffix}/${target.name}`, ...more];
  return kubectl(context, words, target.namespace);
}

export function helm({ settings }: Aimed, words: readonly string[], namespace = ''): string {
  const contextFlag = settings.context ? ['--kube-context', settings.context] : [];
  return ['helm', ...words, '-n', namespace, ...contextFlag].map(shellWord).join(' ');
}

export function verdict(context: Aimed, words: readonly string[], namespace?: string): string {
  return aimed(context, ['verdict', ...words], namespace);
}

/** Creates a Secret or ConfigMap with the keys that are read from it. */
export function createSourceFix(
  { kind, name, namespace }: Omit<Ref, 'apiVersion'>,
  keys: readonly string[],
  context: Aimed,
): FixStep {
  const literals = (keys.length > 0 ? keys : ['KEY']).map((key) => `--from-literal=${key}=VALUE`);
  const create = kind === 'Secret' ? ['create', 'secret', 'generic'] : ['create', 'configmap'];
  const content = keys.length > 0 ? `a value for ${listing(keys, 6)}` : 'the keys that the application expects';
  return {
    text: `Create ${kind} ${name} with ${content}`,
    command: kubectl(context, [...create, name, ...literals], namespace),
  };
}

const SOURCES: Record<Manager['tool'], string> = {
  argocd: 'the source of Argo CD Application',
  'flux-helm': 'the values of HelmRelease',
  'flux-kustomize': 'the source of Flux Kustomization',
  verdict: 'the source of release',
  helm: 'the chart or values of Helm release',
};

/** The source that a deploy tool would restore the object from. */
export function sourceOf(resource: Resource<unknown>): string | undefined {
  const [manager] = managersOf(resource);
  if (manager) return `${SOURCES[manager.tool]} ${manager.name}`;
  return resource.metadata.annotations?.['helm.sh/hook'] ? 'its Helm chart or values' : undefined;
}

/** The last owner in the chain, even one that is only named. */
function topOf(resource: Resource<unknown>, owners: readonly Resource[]): Ref {
  const top = owners.at(-1) ?? resource;
  const { apiVersion, kind, name } = top.metadata.ownerReferences?.find(({ controller }) => controller) ?? {};
  return apiVersion && kind && name && kind !== 'Node' ? { apiVersion, kind, name, namespace: top.namespace } : top;
}

/** Kinds whose spec cannot be edited in the ways that a fix asks for. */
const IMMUTABLE = new Set(['Pod', 'Job', 'PersistentVolumeClaim']);

/**
 * Finishes an instruction such as "Correct the image name" with where to do it: in the source that a deploy tool
 * keeps, or else in the object at the top of the owner chain.
 */
export function editFix(instruction: string, resource: Resource<unknown>, context: Context): FixStep {
  const owners = context.owners(resource as Resource);
  const top = topOf(resource, owners);
  const source = [resource, ...owners].map(sourceOf).findLast((found) => found !== undefined);
  if (source) return { text: `${instruction} in ${source}, which manages ${labelOf(top)}` };
  if (IMMUTABLE.has(top.kind))
    return { text: `${instruction} in the manifest of ${labelOf(top)}, and create it again` };
  return { text: `${instruction} in ${labelOf(top)}`, command: kubectlOn(context, 'edit', top) };
}

export function fixSteps(fix: Fix): FixStep[] {
  return typeof fix === 'string' ? [{ text: fix }] : [fix].flat();
}

/** The steps as one line. */
export function fixLine(fix: Fix): string {
  return fixSteps(fix)
    .map(({ text, command }) => (command === undefined ? text : `${text}: ${command}`))
    .join(' ; ');
}
