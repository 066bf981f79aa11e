import { expect, test } from 'vitest';
import { trackingApplication } from '../../src/deploy/write/ownership.ts';

const secret = { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'tls' };
const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', name: 'system:shop' };

test.each([
  [secret, 'app:/Secret:shop/tls', 'app'],
  [secret, 'app:/Secret:other/tls', undefined],
  [secret, 'app:cert-manager.io/Certificate:shop/tls', undefined],
  [role, 'app:rbac.authorization.k8s.io/ClusterRole:shop/system:shop', 'app'],
])("Argo CD's tracking id counts only on the object that it describes: %#", (ref, id, application) => {
  expect(trackingApplication(ref, id)).toBe(application);
});
