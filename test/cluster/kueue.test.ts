import { expect, test } from 'vitest';
import { cluster, hasCluster, IMAGE } from '../support/cluster.ts';

// Kueue does not run here, so the test writes the Workload. It is served in the older version, as on many clusters.

const CRD = 'workloads.kueue.x-k8s.io';
const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };

test.runIf(hasCluster)('a queued Job takes its reason from its Workload', async ({ onTestFinished }) => {
  await cluster.apply({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: CRD },
    spec: {
      group: 'kueue.x-k8s.io',
      scope: 'Namespaced',
      names: { kind: 'Workload', plural: 'workloads' },
      versions: [{ name: 'v1beta1', served: true, storage: true, schema }],
    },
  });
  onTestFinished(() => cluster.kubectl(['delete', 'crd', CRD]));
  await cluster.kubectl(['wait', '--for=condition=Established', `crd/${CRD}`, '--timeout=120s']);
  const inside = await cluster.newNamespace('kueue');
  await inside.apply({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'train', labels: { 'kueue.x-k8s.io/queue-name': 'team' } },
    spec: {
      suspend: true,
      template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: IMAGE }] } },
    },
  });
  const uid = await inside.kubectl(['get', 'job/train', '-o', 'jsonpath={.metadata.uid}']);
  const message = 'insufficient quota for cpu in flavor small';
  await inside.apply({
    apiVersion: 'kueue.x-k8s.io/v1beta1',
    kind: 'Workload',
    metadata: { name: 'job-train', ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name: 'train', uid }] },
    status: { conditions: [{ type: 'QuotaReserved', status: 'False', reason: 'Pending', message }] },
  });

  const { stdout } = await inside.verdict(['wait', 'job/train', '--grace', '1s', '--timeout', '90s', '-o', 'json']);
  expect(JSON.parse(stdout).resources[0].cause).toMatchObject({
    diagnosis: 'QueueCannotAdmit',
    message: expect.stringContaining(message),
  });
});
