import { kindOf } from '../../graph/kind.ts';
import { SERVICE } from '../../graph/kinds/network.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { HOUR } from '../../model/time.ts';
import { at, flagAt, listAt, numberAt, textAt } from '../../model/untrusted.ts';
import { shellWord } from '../../model/wording.ts';
import { conditionsOf } from '../conditions.ts';
import { asParts } from '../finding.ts';
import { conditionSignal } from '../generic/condition-signals.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import { fixIn, kindsIn, readyCount } from './parts/declaring.ts';
import { lastRunLink, servedThrough } from './parts/linking.ts';
import { operator } from './parts/operator.ts';

const BUILD = kindOf('build.openshift.io/v1', 'Build');

/** A route that one router admits is served, whatever the other shards say. */
function admissionSignals({ body }: Resource): Signal[] {
  const answers = listAt(body, 'status', 'ingress').flatMap((router) =>
    conditionsOf(router, ['conditions']).filter(({ type }) => type === 'Admitted'),
  );
  const admitted = answers.find(({ holds }) => holds);
  if (admitted) return [conditionSignal(admitted, 'ready')];
  return answers.map((answer) => conditionSignal(answer, answer.holds === false ? 'blocked' : 'busy'));
}

function backendsOf({ body, namespace }: Resource): Ref[] {
  return [at(body, 'spec', 'to'), ...listAt(body, 'spec', 'alternateBackends')]
    .filter((backend) => numberAt(backend, 'weight') !== 0)
    .flatMap((backend) => refIn({ name: textAt(backend, 'name') }, { ...SERVICE, namespace }));
}

function replicaSignals({ body }: Resource): Signal[] {
  const wanted = numberAt(body, 'spec', 'replicas');
  if (wanted === undefined || conditionsOf(body).length === 0) return [];
  return [
    readyCount(numberAt(body, 'status', 'availableReplicas') ?? 0, flagAt(body, 'spec', 'test') ? 0 : wanted, 'pod'),
  ];
}

/** A tag that was imported once keeps its image, so only one with none is out of order. */
function importSignals({ body }: Resource): Signal[] {
  return listAt(body, 'status', 'tags')
    .filter((tag) => listAt(tag, 'items').length === 0)
    .flatMap((tag) => conditionsOf(tag, ['conditions']))
    .filter(({ type, holds }) => type === 'ImportSuccess' && holds === false)
    .map((failure) => conditionSignal(failure, 'error'));
}

export const openshift = operator('openshift', [
  // https://github.com/openshift/api/blob/2a3d73913b/route/v1/types.go
  // https://github.com/openshift/router/blob/4b401a86dc/pkg/router/controller/status.go
  {
    kinds: ['Route.route.openshift.io'],
    fields: {},
    signals: admissionSignals,
    owns: false,
    amend: servedThrough(backendsOf),
    fix: fixIn('Choose a host that no other route has, or correct the TLS settings'),
  },
  // https://github.com/openshift/api/blob/2a3d73913b/apps/v1/consts.go
  {
    kinds: ['DeploymentConfig.apps.openshift.io'],
    conditions: {
      'Progressing=True/NewReplicationControllerAvailable': 'ready',
      'Progressing=False': 'failed',
      Progressing: 'busy',
      'ReplicaFailure=True': 'error',
      '*': 'ignore',
    },
    requires: ['Progressing'],
    fields: {},
    signals: replicaSignals,
    owns: false,
    links: ({ body, name, namespace }, context, finding) => {
      const latest = `${name}-${numberAt(body, 'status', 'latestVersion') ?? 0}`;
      const controller = context.get(kindOf('v1', 'ReplicationController'), latest, namespace);
      return asParts(controller ? [controller] : [], finding);
    },
    fix: ({ name, namespace = 'default' }) => ({
      text: "Fix the error in the rollout's log, then roll out again",
      command: `oc logs ${shellWord(`dc/${name}`)} -n ${shellWord(namespace)}`,
    }),
  },
  // https://github.com/openshift/api/blob/2a3d73913b/build/v1/types.go
  {
    kinds: ['Build.build.openshift.io'],
    conditions: { '*': 'ignore' },
    fields: {
      phase: {
        Running: 'running',
        Complete: 'done',
        Failed: 'failed',
        Error: 'failed',
        Cancelled: 'failed',
        '*': 'busy',
      },
      reason: {
        InvalidOutputReference: 'blocked',
        InvalidImageReference: 'blocked',
        CannotCreateBuildPod: 'error',
        '*': 'ignore',
      },
    },
    fix: ({ name, namespace = 'default' }) => ({
      text: "Fix the error in the build's log, then start a new build",
      command: `oc logs ${shellWord(`build/${name}`)} -n ${shellWord(namespace)}`,
    }),
  },
  {
    kinds: ['BuildConfig.build.openshift.io'],
    configuration: true,
    links: (_config, context, finding) =>
      lastRunLink(
        context
          .owned(BUILD)
          .filter(({ body }) => /^(Complete|Failed|Error)$/.test(textAt(body, 'status', 'phase') ?? '')),
        context,
        finding,
      ),
  },
  // https://github.com/openshift/api/blob/2a3d73913b/image/v1/types.go
  {
    kinds: ['ImageStream.image.openshift.io'],
    configuration: true,
    fields: {},
    signals: importSignals,
    fix: fixIn("Correct the tag's source image, or add a pull secret for it"),
  },
  // https://github.com/openshift/cluster-version-operator/blob/6e719331fb/pkg/cvo/status.go
  // https://github.com/openshift/api/blob/2a3d73913b/machineconfiguration/v1/types.go
  {
    kinds: [
      ...kindsIn('config.openshift.io', 'ClusterOperator', 'ClusterVersion'),
      'MachineConfigPool.machineconfiguration.openshift.io',
    ],
    conditions: {
      'Available=True': 'ready',
      'Available=False': 'unhealthy',
      'Updated=True': 'ready',
      'Progressing=True': 'busy',
      'Updating=True': 'busy',
      'Degraded=True': 'error',
      'NodeDegraded=True': 'error',
      'RenderDegraded=True': 'error',
      'ImageBuildDegraded=True': 'error',
      'PinnedImageSetsDegraded=True': 'error',
      'Failing=True': 'error',
      // The only sign of an update that was refused.
      'ReleaseAccepted=False': 'error',
      '*': 'ignore',
    },
    fields: {},
    owns: false,
    // An update reboots the nodes one by one.
    budget: ({ kind }) => (kind === 'ClusterOperator' ? undefined : 2 * HOUR),
  },
  {
    kinds: [
      ...['authorization', 'console', 'oauth', 'quota', 'security', 'user'].map((area) => `*.${area}.openshift.io`),
      'Template.template.openshift.io',
      'MachineConfig.machineconfiguration.openshift.io',
    ],
    configuration: true,
    fields: {},
  },
]);
