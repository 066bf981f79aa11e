import { expect, test } from 'vitest';
import { isInScope } from '../../src/mcp/scope.ts';

const TYPES = [
  { group: '', plural: 'pods', namespaced: true },
  { group: '', plural: 'nodes', namespaced: false },
  { group: '', plural: 'namespaces', namespaced: false },
];

test.each([
  ['GET /readyz', true],
  ['GET /apis/apps/v1', true],
  ['GET /api/v1/nodes', true],
  ['GET /api/v1/namespaces/shop', true],
  ['GET /api/v1/namespaces/shop/pods/web/log', true],
  ['GET /apis/apps/v1/namespaces/shop/deployments', true],
  ['GET /api/v1/namespaces/shop2/pods', false],
  ['GET /api/v1/pods', false],
  ['GET /apis/new.example/v1/nodes', false],
  ['POST /api/v1/namespaces/shop/pods', false],
  ['DELETE /api/v1/nodes/one', false],
  ['POST /api/v1/namespaces/shop/pods All', true],
  ['POST /api/v1/namespaces/other/pods All', false],
])('with the namespace shop, %s is in scope: %s', (request, expected) => {
  const [method, path, dryRun] = request.split(' ');
  expect(isInScope({ method, path, query: { dryRun } }, { namespaces: ['shop'] }, TYPES)).toBe(expected);
});

test('with all namespaces, all may be read and still nothing written', () => {
  const allowed = (method) => isInScope({ method, path: '/api/v1/pods' }, {}, TYPES);
  expect(['GET', 'POST'].map(allowed)).toEqual([true, false]);
});
