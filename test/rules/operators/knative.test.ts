import { expect, test } from 'vitest';
import { blamed } from '../../support/judging.ts';
import { made, saying } from '../../support/objects.ts';
import { BLOCKED, BUSY, freshly, IDLE, judge, READY, reads } from './readings.ts';

const SERVICE = 'Service.serving.knative.dev';
const REVISION = 'Revision.serving.knative.dev';
reads(SERVICE, [
  [BUSY, 'no ingress yet', freshly('Ready=Unknown/IngressNotConfigured: no ingress yet')],
  [
    BLOCKED,
    'no such image',
    freshly('Ready=False/RevisionMissing: none is ready', 'ConfigurationsReady=False: no such image'),
  ],
]);
reads(REVISION, [[READY, 'Ready=True', freshly('Ready=True', 'Active=False/NoTraffic')]]);
reads('PodAutoscaler.autoscaling.internal.knative.dev', [[IDLE, 'NoTraffic', freshly('Ready=False/NoTraffic')]]);

test('a Knative Service answers for its newest revision, and not for old ones', () => {
  const revisions = [
    made(REVISION, { name: 'bad', status: saying('Ready=False/ExitCode1: no config') }),
    made(REVISION, { name: 'good', status: saying('Ready=True') }),
  ];
  const at = (latestCreatedRevisionName, said) =>
    judge([made(SERVICE, { status: { latestCreatedRevisionName, ...saying(said) } }), ...revisions]);
  expect(at('good', 'Ready=True').status).toBe('Healthy');
  expect(blamed(at('bad', 'Ready=False'))).toBe('Revision/bad');
});

test('a Trigger blames its broker', () => {
  const trigger = made('Trigger.eventing.knative.dev', { spec: { broker: 'bus' }, status: saying('Ready=False') });
  expect(
    blamed(judge([trigger, made('Broker.eventing.knative.dev', { name: 'bus', status: saying('Ready=False') })])),
  ).toBe('Broker/bus');
});
