import { expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { loneDeployment, made, saying } from '../../support/objects.ts';
import { BUSY, ERROR, freshly, judge, reads } from './readings.ts';

reads('Kiali.kiali.io', [
  [BUSY, 'Running=True', freshly('Running=True/Running')],
  [ERROR, 'Failure=True', freshly('Running=True/Successful', 'Failure=True')],
]);

test('Kiali answers for its server in another namespace', () => {
  const annotations = {
    'operator-sdk/primary-resource': 'shop/one',
    'operator-sdk/primary-resource-type': 'Kiali.kiali.io',
  };
  const kiali = made('Kiali.kiali.io', {
    spec: { deployment: { namespace: 'mesh' } },
    status: saying('Running=True/Successful'),
  });
  expect(blamed(judge([kiali, loneDeployment(0, { namespace: 'mesh', metadata: { annotations } })]))).toBe(
    'Deployment/web',
  );
});
