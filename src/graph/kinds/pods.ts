import type * as core from 'kubernetes-models/v1';
import type { Resource } from '../../model/resource.ts';
import { type BodyOf, builtIn } from '../kind.ts';
import type { Projected, Projection } from '../projection.ts';
import { CONDITION } from './common.ts';
import { POD_SETUP } from './container-setup.ts';
import { AFFINITY, KEYS_READ, TOLERATIONS, type Toleration } from './pod-needs.ts';

const PROBE = {
  initialDelaySeconds: 'number',
  periodSeconds: 'number',
  failureThreshold: 'number',
} as const satisfies Projection<core.Probe>;

const CONTAINER = {
  name: 'text',
  image: 'text',
  restartPolicy: 'text',
  restartPolicyRules: [{ exitCodes: { operator: 'text', values: ['number'] } }],
  ports: [{ name: 'text', containerPort: 'number', protocol: 'text' }],
  resources: { requests: 'map', limits: 'map' },
  readinessProbe: {},
  livenessProbe: {},
  startupProbe: PROBE,
} as const satisfies Projection<core.Container>;

const TERMINATION = {
  exitCode: 'number',
  reason: 'text',
  message: 'text',
  startedAt: 'text',
  finishedAt: 'text',
} as const satisfies Projection<core.ContainerStateTerminated>;

const CONTAINER_STATUS = {
  name: 'text',
  image: 'text',
  ready: 'flag',
  started: 'flag',
  restartCount: 'number',
  state: { waiting: { reason: 'text', message: 'text' }, running: { startedAt: 'text' }, terminated: TERMINATION },
  lastState: { terminated: TERMINATION },
} as const satisfies Projection<core.ContainerStatus>;

export const POD = builtIn(
  'v1',
  'Pod',
  {
    spec: {
      nodeName: 'text',
      nodeSelector: 'map',
      affinity: AFFINITY,
      overhead: 'map',
      resourceClaims: [{ resourceClaimName: 'text' }],
      imagePullSecrets: [{ name: 'text' }],
      restartPolicy: 'text',
      schedulerName: 'text',
      serviceAccountName: 'text',
      resources: { requests: 'map', limits: 'map' },
      hostNetwork: 'flag',
      dnsPolicy: 'text',
      dnsConfig: { nameservers: ['text'] },
      hostAliases: [{ hostnames: ['text'] }],
      securityContext: { fsGroup: 'number' },
      terminationGracePeriodSeconds: 'number',
      activeDeadlineSeconds: 'number',
      readinessGates: [{ conditionType: 'text' }],
      schedulingGates: [{ name: 'text' }],
      initContainers: [CONTAINER],
      containers: [CONTAINER],
      volumes: [
        {
          name: 'text',
          persistentVolumeClaim: { claimName: 'text' },
          ephemeral: {},
          secret: { secretName: 'text' },
          configMap: { name: 'text' },
          image: { reference: 'text' },
          csi: { driver: 'text', volumeAttributes: { secretProviderClass: 'text' } },
        },
      ],
    },
    status: {
      phase: 'text',
      reason: 'text',
      message: 'text',
      startTime: 'text',
      conditions: [CONDITION],
      resourceClaimStatuses: [{ resourceClaimName: 'text' }],
      initContainerStatuses: [CONTAINER_STATUS],
      containerStatuses: [CONTAINER_STATUS],
    },
  } satisfies Projection<core.Pod>,
  { shortNames: ['po'], derive: { setup: POD_SETUP, tolerations: TOLERATIONS, keysRead: KEYS_READ } },
);

export type Pod = Resource<BodyOf<typeof POD>>;
export type PodSpec = NonNullable<Pod['body']['spec']> & { tolerations?: Toleration[] };
export type PodVolume = NonNullable<PodSpec['volumes']>[number];
export type ContainerSpec = Projected<typeof CONTAINER>;
export type ContainerStatus = Projected<typeof CONTAINER_STATUS>;
export type Termination = Projected<typeof TERMINATION>;

/** The spec of a pod that has no node yet, with its tolerations. */
export function unscheduledSpec({ body }: Pod): PodSpec {
  return { ...body.spec, tolerations: body.derived?.tolerations };
}
