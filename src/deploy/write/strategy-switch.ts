/**
 * An apply removes only the fields that its manager owns, and nobody owns a default. So the `rollingUpdate` that the
 * server gave a workload would outlive a switch to `Recreate` or `OnDelete`, and the server refuses the two together.
 */
import type { ApiObject } from '../../kube/api-object.ts';
import { hasCode } from '../../kube/errors.ts';
import { at, type Fields, fieldsAt, listAt, textAt } from '../../model/untrusted.ts';
import type { Manifest } from '../../plan/plan.ts';

const FIELDS = ['strategy', 'updateStrategy'];

/** The field of the spec whose default is why the write was refused. `isOurs` tells the managers that we stand for. */
export function strategyInTheWay(
  error: unknown,
  manifest: Manifest,
  live: ApiObject,
  isOurs: (entry: unknown) => boolean,
): string | undefined {
  const refused = hasCode(error, 422) ? listAt(error.details, 'causes').map((cause) => textAt(cause, 'field')) : [];
  const others = listAt(live, 'metadata', 'managedFields').filter((entry) => !isOurs(entry));
  return FIELDS.find(
    (field) =>
      refused.includes(`spec.${field}.rollingUpdate`) &&
      textAt(manifest, 'spec', field, 'type') !== 'RollingUpdate' &&
      !at(manifest, 'spec', field, 'rollingUpdate') &&
      !others.some((entry) => at(entry, 'fieldsV1', 'f:spec', `f:${field}`, 'f:rollingUpdate')),
  );
}

export function withStrategy<T extends Fields>(object: T, field: string, strategy: unknown): T {
  return { ...object, spec: { ...fieldsAt(object, 'spec'), [field]: strategy } };
}

/** The default, as `managedFields` spells it. Once it is ours, the apply removes it. */
export function rollingUpdateOf(live: ApiObject, field: string): Fields {
  const keys = Object.keys(fieldsAt(live, 'spec', field, 'rollingUpdate')).map((key) => [`f:${key}`, {}]);
  return { 'f:spec': { [`f:${field}`]: { 'f:rollingUpdate': Object.fromEntries(keys) } } };
}
