import { at, type Fields, isFields } from '../../model/untrusted.ts';
import type { ObjectType } from './format.ts';

/** `argocd app get` and `argocd app list` print Applications without a kind. No other kind has these fields. */
export function argoCdType({ spec }: Fields): ObjectType | undefined {
  const hasSource = ['source', 'sources', 'sourceHydrator'].some((field) => at(spec, field) !== undefined);
  const isApplication = hasSource && isFields(at(spec, 'destination')) && typeof at(spec, 'project') === 'string';
  return isApplication ? { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' } : undefined;
}
