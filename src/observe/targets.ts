import { InputError } from '../model/errors.ts';
import type { Ref } from '../model/ref.ts';
import type { LabelSelector } from '../model/selector.ts';
import { parseLabelSelector } from './label-selector.ts';

/** A kind as kubectl spells it, with a name for one object or without for all. */
export interface TypedTarget {
  spelling: string;
  name?: string;
  namespace?: string;
}

/** A `Ref` without a namespace takes the selection's, if its kind has namespaces. */
export type Target = TypedTarget | Ref;

/** What to judge. With no targets, the top-level objects. */
export interface Selection {
  targets: readonly Target[];
  /** Undefined for all of them. */
  namespace: string | undefined;
  selector?: LabelSelector;
}

/** A selection as the user gives it. */
export interface Query {
  targets: readonly Target[];
  namespace?: string;
  allNamespaces?: boolean;
  /** As for kubectl's `-l`. */
  selector?: string;
}

/** A cluster's context has a default namespace. Files have none. */
export function buildSelection(query: Query, defaultNamespace?: string): Selection {
  const { targets, namespace, allNamespaces, selector } = query;
  if (selector !== undefined && targets.some(({ name }) => name !== undefined))
    throw new InputError('A label selector selects among kinds, so it cannot be given with a name or a manifest');
  return {
    targets,
    namespace: allNamespaces ? undefined : namespace || defaultNamespace,
    selector: selector === undefined ? undefined : parseLabelSelector(selector),
  };
}

export const spellingOf = (target: Target): string => ('spelling' in target ? target.spelling : target.kind);

export function describeTarget(target: Target): string {
  const kind = spellingOf(target);
  return target.name === undefined ? kind : `${kind}/${target.name}`;
}

/** Whether the kind is one of kubectl's spellings of Argo CD's Application. */
export function isApplicationTarget(target: Target): boolean {
  return /^(app|apps|applications?)(\..*argoproj(\.io)?)?$/i.test(spellingOf(target));
}

/** Such as `pods in namespace shop`. */
export function describeSelection({ targets, namespace }: Selection): string {
  const where = namespace === undefined ? 'any namespace' : `namespace ${namespace}`;
  return `${targets.map(describeTarget).join(', ') || 'objects'} in ${where}`;
}

export function namesEachObject({ targets }: Selection): boolean {
  return targets.length > 0 && targets.every(({ name }) => name !== undefined);
}

/** Reads kubectl's forms: `deploy/web svc/web`, `deploy web api`, `deploy,svc`. */
export function parseTargets(words: readonly string[]): TypedTarget[] {
  const [first, ...rest] = words;
  const isBare = (word: string): boolean => !word.includes('/');
  if (first !== undefined && rest.length > 0 && words.every(isBare)) {
    return first.split(',').flatMap((spelling) => rest.map((name) => ({ spelling, name })));
  }
  return words.flatMap((word): TypedTarget[] => {
    if (isBare(word) && word !== '') return word.split(',').map((spelling) => ({ spelling }));
    const [spelling, name, ...more] = word.split('/');
    if (!spelling || !name || more.length > 0)
      throw new InputError(`"${word}" is not a target such as deploy/web or pods`);
    return [{ spelling, name }];
  });
}
