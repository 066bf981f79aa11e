import type * as core from 'kubernetes-types/core/v1.d.ts';
import type { Resource } from '../../model/resource.ts';
import { type BodyOf, builtIn } from '../kind.ts';
import type { Projected, Projection } from '../projection.ts';
import { CONDITION } from './common.ts';
import { POD_SETUP } from './container-setup.ts';

const PROBE = {
  initialDelaySeconds: 'number',
  periodSeconds: 'number',
  failureThreshold: 'number',
} as const satisfies Projection<core.Probe>;

/** Newer than kubernetes-types. */
type RestartRules = { restartPolicyRules?: { exitCodes?: { operator: string; values: number[] } }[] };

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
} as const satisfies Projection<core.Container & RestartRules>;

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
        },
      ],
    },
    status: {
      phase: 'text',
      reason: 'text',
      message: 'text',
      startTime: 'text',
      conditions: [CONDITION],
      initContainerStatuses: [CONTAINER_STATUS],
      containerStatuses: [CONTAINER_STATUS],
    },
  } satisfies Projection<core.Pod & { spec?: { resources?: core.ResourceRequirements } }>,
  { shortNames: ['po'], derive: { setup: POD_SETUP } },
);

export type Pod = Resource<BodyOf<typeof POD>>;
export type ContainerSpec = Projected<typeof CONTAINER>;
export type ContainerStatus = Projected<typeof CONTAINER_STATUS>;
export type Termination = Projected<typeof TERMINATION>;
