/** The annotations with which Helm and Argo CD users protect an object from deletion. */

import { type Fields, textAt } from '../model/untrusted.ts';

function hasSyncOption(object: Fields, name: string): boolean {
  const options = textAt(object, 'metadata', 'annotations', 'argocd.argoproj.io/sync-options') ?? '';
  return options.split(',').some((option) => [`${name}=false`, `${name}=confirm`].includes(option.trim()));
}

export function isMarkedToKeep(object: Fields): boolean {
  const policy = textAt(object, 'metadata', 'annotations', 'helm.sh/resource-policy');
  return policy?.trim().toLowerCase() === 'keep' || hasSyncOption(object, 'Delete');
}

export function isMarkedNoPrune(object: Fields): boolean {
  return hasSyncOption(object, 'Prune');
}
