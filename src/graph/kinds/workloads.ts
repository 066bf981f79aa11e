import type * as apps from 'kubernetes-models/apps/v1';
import type * as autoscaling from 'kubernetes-models/autoscaling/v2';
import type * as batch from 'kubernetes-models/batch/v1';
import type * as policy from 'kubernetes-models/policy/v1';
import type * as core from 'kubernetes-models/v1';
import type { Resource } from '../../model/resource.ts';
import { at } from '../../model/untrusted.ts';
import { fingerprintOfTemplate } from '../../objects/fingerprint.ts';
import { type BodyOf, builtIn, type Derivation, derived } from '../kind.ts';
import type { Projection } from '../projection.ts';
import { CONDITION, SELECTOR } from './common.ts';
import { INGRESS_CONTROLLER } from './ingress-controller.ts';
import { NEXT_POD } from './template-setup.ts';

const TEMPLATE = { metadata: { labels: 'map' } } as const satisfies Projection<core.PodTemplateSpec>;
const SCALED = { replicas: 'number', template: TEMPLATE } as const;
const COUNTS = {
  observedGeneration: 'number',
  replicas: 'number',
  readyReplicas: 'number',
  availableReplicas: 'number',
} as const;

export const DEPLOYMENT = builtIn(
  'apps/v1',
  'Deployment',
  {
    spec: {
      ...SCALED,
      selector: SELECTOR,
      strategy: { type: 'text' },
      paused: 'flag',
      progressDeadlineSeconds: 'number',
    },
    status: { ...COUNTS, updatedReplicas: 'number', conditions: [{ ...CONDITION, lastUpdateTime: 'text' }] },
  } satisfies Projection<apps.Deployment>,
  { shortNames: ['deploy'], derive: { nextPod: NEXT_POD, controller: INGRESS_CONTROLLER } },
);

const REPLICATED = {
  spec: { ...SCALED, minReadySeconds: 'number' },
  status: { ...COUNTS, conditions: [CONDITION] },
} as const satisfies Projection<apps.ReplicaSet> & Projection<core.ReplicationController>;

function fingerprintAt(...path: string[]): Derivation<readonly ['text']> {
  return derived(['text'], (revision) => {
    const template = at(revision, ...path);
    return at(template, 'spec') ? fingerprintOfTemplate(template) : undefined;
  });
}

export const REPLICA_SET = builtIn('apps/v1', 'ReplicaSet', REPLICATED, {
  shortNames: ['rs'],
  derive: { fingerprint: fingerprintAt('spec', 'template') },
});
export const REPLICATION_CONTROLLER = builtIn('v1', 'ReplicationController', REPLICATED, { shortNames: ['rc'] });

export const STATEFUL_SET = builtIn(
  'apps/v1',
  'StatefulSet',
  {
    spec: {
      ...SCALED,
      minReadySeconds: 'number',
      ordinals: { start: 'number' },
      podManagementPolicy: 'text',
      serviceName: 'text',
      updateStrategy: { type: 'text', rollingUpdate: { partition: 'number' } },
      volumeClaimTemplates: [{ metadata: { name: 'text' }, spec: { storageClassName: 'text' } }],
    },
    status: { ...COUNTS, updatedReplicas: 'number', currentRevision: 'text', updateRevision: 'text' },
  } satisfies Projection<apps.StatefulSet>,
  { shortNames: ['sts'], derive: { nextPod: NEXT_POD } },
);

export type StatefulSet = Resource<BodyOf<typeof STATEFUL_SET>>;

export const DAEMON_SET = builtIn(
  'apps/v1',
  'DaemonSet',
  {
    spec: { template: TEMPLATE, updateStrategy: { type: 'text' } },
    status: {
      observedGeneration: 'number',
      desiredNumberScheduled: 'number',
      updatedNumberScheduled: 'number',
      numberAvailable: 'number',
    },
  } satisfies Projection<apps.DaemonSet>,
  { shortNames: ['ds'], derive: { nextPod: NEXT_POD, controller: INGRESS_CONTROLLER } },
);

export const JOB = builtIn('batch/v1', 'Job', {
  spec: {
    suspend: 'flag',
    parallelism: 'number',
    completions: 'number',
    ttlSecondsAfterFinished: 'number',
    activeDeadlineSeconds: 'number',
  },
  status: {
    startTime: 'text',
    active: 'number',
    ready: 'number',
    succeeded: 'number',
    failed: 'number',
    conditions: [CONDITION],
  },
} satisfies Projection<batch.Job>);

export const CRON_JOB = builtIn(
  'batch/v1',
  'CronJob',
  {
    spec: {
      schedule: 'text',
      concurrencyPolicy: 'text',
      suspend: 'flag',
      jobTemplate: { spec: { template: TEMPLATE } },
    },
    status: { active: [{ name: 'text' }], lastScheduleTime: 'text', lastSuccessfulTime: 'text' },
  } satisfies Projection<batch.CronJob>,
  { shortNames: ['cj'], derive: { nextPod: NEXT_POD } },
);

export const HPA = builtIn(
  'autoscaling/v2',
  'HorizontalPodAutoscaler',
  {
    spec: { maxReplicas: 'number', scaleTargetRef: { apiVersion: 'text', kind: 'text', name: 'text' } },
    status: {
      desiredReplicas: 'number',
      conditions: [CONDITION],
    },
  } satisfies Projection<autoscaling.HorizontalPodAutoscaler>,
  { shortNames: ['hpa'] },
);

export const DISRUPTION_BUDGET = builtIn(
  'policy/v1',
  'PodDisruptionBudget',
  {
    spec: { selector: SELECTOR },
    status: {
      observedGeneration: 'number',
      currentHealthy: 'number',
      desiredHealthy: 'number',
      expectedPods: 'number',
      disruptionsAllowed: 'number',
      conditions: [CONDITION],
    },
  } satisfies Projection<policy.PodDisruptionBudget>,
  { shortNames: ['pdb'] },
);

export const CONTROLLER_REVISION = builtIn(
  'apps/v1',
  'ControllerRevision',
  { revision: 'number' },
  { derive: { fingerprint: fingerprintAt('data', 'spec', 'template') } },
);
