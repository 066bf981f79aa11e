import { expect, test } from 'vitest';
import {
  conflictsIn,
  immutableFieldsIn,
  isTransientRefusal,
  unknownFieldsIn,
  unserved,
} from '../../src/deploy/write/refusals.ts';
import { strategyInTheWay } from '../../src/deploy/write/strategy-switch.ts';
import { ApiError } from '../../src/kube/errors.ts';
import { ServedTypes } from '../../src/kube/served-types.ts';

const refusal = (code, message, details = {}) => new ApiError(code, { kind: 'Status', message, details });
const invalid = (field, message) => refusal(422, 'invalid', { causes: [{ field, message }] });
const conflict = refusal(409, 'Apply failed', {
  causes: [{ reason: 'FieldManagerConflict', message: 'conflict with "tuner" using v1', field: '.data.a' }],
});

test('a field conflict names its manager', () => {
  expect(conflictsIn(conflict)).toEqual([{ manager: 'tuner', field: '.data.a' }]);
  expect(conflictsIn(refusal(409, 'the object has been modified'))).toEqual([]);
});

test('all unknown fields are found', () => {
  const message =
    'errors:\n  .spec.a: field not declared in schema\n  .spec.b[name="c"].d: field not declared in schema';
  expect(unknownFieldsIn(refusal(500, message))).toEqual(['.spec.a', '.spec.b[name="c"].d']);
});

test.each([
  ['a webhook that is down', refusal(500, 'Internal error occurred: failed calling webhook "a.example"'), true],
  ['a new namespace', refusal(403, 'error looking up service account: serviceaccount "default" not found'), true],
  ['a new quota', refusal(403, 'status unknown for quota: q'), true],
  ['a route that is not served yet', refusal(404, 'the server could not find the requested resource'), true],
  ['a concurrent write', refusal(409, 'the object has been modified'), true],
  ['a missing namespace', refusal(404, 'namespaces "shop" not found', { name: 'shop' }), false],
  ['a field conflict', conflict, false],
  ['a webhook that denies', refusal(400, 'admission webhook "a.example" denied the request'), false],
  ['a fault of our own', new TypeError('x'), false],
])('whether %s is transient', (_, error, expected) => {
  expect(isTransientRefusal(error)).toBe(expected);
});

const set = (spec) => ({ apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'db' }, spec });
const forbidden = invalid('spec', 'Forbidden: updates to statefulset spec for fields other than …');
const live = set({ replicas: 1, serviceName: 'db', volumeClaimTemplates: [{ spec: { size: 1, mode: 'default' } }] });

test.each([
  [invalid('spec.selector', 'field is immutable'), {}, ['spec.selector']],
  [forbidden, { replicas: 2, serviceName: 'other' }, ['spec.serviceName']],
  [forbidden, { volumeClaimTemplates: [{ spec: { size: 2 } }] }, ['spec.volumeClaimTemplates[0].spec.size']],
  [forbidden, { serviceName: 'db' }, ['spec']],
  [invalid('spec.replicas', 'must be greater than or equal to 0'), { replicas: -1 }, []],
])('the immutable fields of a refusal: %#', (error, spec, fields) => {
  expect(immutableFieldsIn(error, set(spec), live)).toEqual(fields);
});

test.each([
  ['a default', { type: 'OnDelete' }, [], 'updateStrategy'],
  ['a mistake in the source', { type: 'OnDelete', rollingUpdate: {} }, [], undefined],
  [
    "another manager's field",
    { type: 'OnDelete' },
    [{ fieldsV1: { 'f:spec': { 'f:updateStrategy': { 'f:rollingUpdate': {} } } } }],
    undefined,
  ],
])('whether a rollingUpdate that is %s is removed', (_, updateStrategy, managedFields, field) => {
  const error = invalid('spec.updateStrategy.rollingUpdate', 'only allowed for RollingUpdate');
  expect(strategyInTheWay(error, set({ updateStrategy }), { metadata: { managedFields } }, () => false)).toBe(field);
});

test.each([
  ['policy/v1beta1', 'PodDisruptionBudget', 'it serves PodDisruptionBudget as policy/v1'],
  ['policy/v1', 'PodDisruptionBudgt', 'did you mean PodDisruptionBudget?'],
  ['a.example/v1', 'Widget', 'install its CRD first'],
  ['metrics.example/v1', 'Metric', 'its API is down'],
])('the hint for the unserved %s %s', (apiVersion, kind, hint) => {
  const served = new ServedTypes(
    [{ group: 'policy', apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' }],
    [{ group: 'metrics.example', apiVersion: 'metrics.example/v1', message: 'its API is down' }],
  );
  expect(unserved({ apiVersion, kind, metadata: { name: 'a' } }, served).message).toContain(hint);
});
