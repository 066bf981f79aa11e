import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { parseDuration } from '../../model/time.ts';
import { at, textAt } from '../../model/untrusted.ts';
import { EXISTS } from '../built-in/plain.ts';
import { linksTo } from '../finding.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { refIn } from '../generic/references.ts';
import { DEFAULT_DEADLINE } from '../settings.ts';
import { withApplied } from './flux/applied.ts';
import { awaitedBy, withDeadlock } from './flux/depends-on.ts';
import { readNewerSource } from './flux/newer-source.ts';
import { readEarlierRevision } from './flux/revision.ts';
import { chartOf, sourcesOf } from './flux/sources.ts';
import { fixIn } from './parts/declaring.ts';
import { type OperatorEntry, operator } from './parts/operator.ts';

const dependencies = (resource: Resource): Ref[] => [...sourcesOf(resource), ...awaitedBy(resource)];

const repositoryOf = (resource: Resource): Ref[] =>
  refIn(at(resource.body, 'spec', 'imageRepositoryRef'), { ...resource, kind: 'ImageRepository', name: undefined });

const common: KindConventions = {
  requires: ['Ready'],
  conditions: {
    'Ready=False/DependencyNotReady': 'unready',
    'Ready=False/SourceNotReady': 'unready',
    'Ready=False/Progressing': 'busy',
    // It gave way to a newer revision.
    'Ready=False/HealthCheckCanceled': 'busy',
    // A failed release that was rolled back says so here, in a reason that sounds like success.
    'Ready=False/RollbackSucceeded': 'unready',
    'Ready=False/UninstallSucceeded': 'unready',
    'Ready=False': 'error',
    Remediated: 'ignore',
  },
  fields: {},
  owns: false,
  dependencies,
};

/** Flux ends a slow apply itself, so only a timeout beyond our deadline matters. */
function budget({ body }: Resource): number | undefined {
  const timeout = parseDuration(textAt(body, 'spec', 'timeout') ?? '') ?? 0;
  return timeout > DEFAULT_DEADLINE ? timeout : undefined;
}

const applying: Omit<OperatorEntry, 'kinds'> = {
  ...common,
  budget,
  // It stays Ready on the last artifact for as long as no newer one can be fetched.
  links: (resource, _context, { state }) =>
    state === 'working'
      ? linksTo([...sourcesOf(resource), ...chartOf(resource)], 'watches')
      : linksTo(chartOf(resource), 'explains'),
  amend: (finding, resource, context) => {
    const behind = finding.state === 'working' ? readNewerSource(resource, context) : undefined;
    const own = readEarlierRevision(resource, context) ?? withApplied({ ...finding, ...behind }, resource, context);
    return withDeadlock(own, resource, context);
  },
};

export const flux = operator('flux', [
  // https://github.com/fluxcd/kustomize-controller/blob/186fb3b291/internal/controller/kustomization_controller.go
  {
    ...applying,
    kinds: ['Kustomization.kustomize.toolkit.fluxcd.io'],
    fix: fixIn('Fix the manifests in its source, or correct the path'),
  },
  // https://github.com/fluxcd/helm-controller/blob/0f61a8607a/internal/controller/helmrelease_controller.go
  // https://github.com/fluxcd/helm-controller/blob/0f61a8607a/api/v2/condition_types.go
  {
    ...applying,
    kinds: ['HelmRelease.helm.toolkit.fluxcd.io'],
    fix: fixIn('Correct the chart or its values'),
  },
  // https://github.com/fluxcd/source-controller/blob/39b711b111/internal/controller/helmrepository_controller.go
  {
    ...common,
    kinds: ['*.source.toolkit.fluxcd.io'],
    // An OCI HelmRepository is only an address: no controller reconciles it.
    read: ({ kind, body }) =>
      kind === 'HelmRepository' && textAt(body, 'spec', 'type') === 'oci' ? EXISTS : undefined,
    fix: fixIn('Correct the address, revision or credentials'),
  },
  // https://github.com/fluxcd/image-reflector-controller/blob/debe2aaa3a/internal/controller/imagepolicy_controller.go
  // https://github.com/fluxcd/image-automation-controller/blob/d36e2ea07a/internal/controller/imageupdateautomation_controller.go
  // https://github.com/fluxcd/notification-controller/blob/2e46958a67/internal/controller/receiver_controller.go
  {
    ...common,
    kinds: ['*.image.toolkit.fluxcd.io', 'Receiver.notification.toolkit.fluxcd.io'],
    dependencies: (resource) => [...dependencies(resource), ...repositoryOf(resource)],
    // A policy stays Ready on the tags of the last scan that worked.
    links: (resource, _context, { state }) => (state === 'working' ? linksTo(repositoryOf(resource), 'watches') : []),
  },
  { kinds: ['Alert.notification.toolkit.fluxcd.io', 'Provider.notification.toolkit.fluxcd.io'], configuration: true },
]);
