import { SECRET } from '../../graph/kinds/configuration.ts';
import type { Ref } from '../../model/ref.ts';
import type { Resource } from '../../model/resource.ts';
import { formatTime, timeOf } from '../../model/time.ts';
import { at, flagAt, textAt } from '../../model/untrusted.ts';
import { conditionOf, conditionsOf, describeCondition } from '../conditions.ts';
import type { Finding } from '../finding.ts';
import { aimed, kubectlOn } from '../fixes.ts';
import { conditionSignal, conditionSignals } from '../generic/condition-signals.ts';
import type { KindConventions } from '../generic/conventions.ts';
import { isCurrent } from '../generic/generation.ts';
import { refIn } from '../generic/references.ts';
import type { Signal } from '../generic/signal.ts';
import type { Context } from '../rule.ts';
import { fixIn } from './parts/declaring.ts';
import { operator } from './parts/operator.ts';

/** With the group that it had before version 0.11. */
const inBothGroups = (...kinds: string[]): string[] =>
  kinds.flatMap((kind) => [`${kind}.cert-manager.io`, `${kind}.certmanager.k8s.io`]);

function issuerOf({ body, namespace, apiVersion }: Resource): Ref[] {
  const issuer = at(body, 'spec', 'issuerRef');
  const isShared = textAt(issuer, 'kind')?.includes('Cluster');
  return refIn(issuer, {
    apiVersion: apiVersion.replace(/^acme\./, ''),
    kind: 'Issuer',
    namespace: isShared ? undefined : namespace,
  });
}

/** Ready can stay True past the end, as nothing need wake the controller then. */
function readExpiry(certificate: Resource, context: Context): Finding | undefined {
  const { name, namespace = 'default' } = certificate;
  const end = timeOf(at(certificate.body, 'status', 'notAfter'));
  if (end === undefined || !context.hasPassed(end)) return undefined;
  return {
    state: 'struggling',
    repeated: true,
    reason: 'CertificateExpired',
    message: `Expired at ${formatTime(end)}`,
    since: end,
    evidence: conditionsOf(certificate.body).map(describeCondition),
    fix: [
      { text: 'Find out why it was not renewed', command: kubectlOn(context, 'describe', certificate) },
      { text: 'Then renew it', command: aimed(context, ['cmctl', 'renew', name], namespace) },
    ],
  };
}

/** While it is being issued, Ready=False only gives the occasion, such as a Secret that does not exist yet. */
function certificateSignals(certificate: Resource): Signal[] {
  const current = conditionsOf(certificate.body).filter((condition) => isCurrent(condition, certificate));
  const issuing = current.find(({ type }) => type === 'Issuing');
  if (issuing?.holds) return [conditionSignal(issuing, 'busy')];
  return conditionSignals(current, {
    // A failed attempt takes the reason of its request, which an approver is free to choose.
    conditions: { 'Issuing=False/Issued': 'ignore', 'Issuing=False': 'error', 'Ready=False/DoesNotExist': 'unready' },
  });
}

function requestSignals({ body }: Resource): Signal[] {
  const ready = conditionOf(body, 'Ready');
  return ready && !ready.holds && /^Referenced .* not found/.test(ready.message ?? '')
    ? [conditionSignal(ready, 'blocked')]
    : [];
}

const acme: KindConventions = {
  fields: { state: { valid: 'done', invalid: 'failed', expired: 'failed', errored: 'failed', '*': 'busy' } },
};

function challengeFix({ body }: Resource): string {
  const name = textAt(body, 'spec', 'dnsName') ?? 'the name';
  return /^dns/i.test(textAt(body, 'spec', 'type') ?? '')
    ? `Check that the issuer's DNS solver can publish the TXT record _acme-challenge.${name}, and that it resolves`
    : `Check that ${name} resolves to this cluster, and that http://${name}/.well-known/acme-challenge/ reaches the solver`;
}

export const certManager = operator('cert-manager', [
  // https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74/pkg/controller/certificates/issuing/issuing_controller.go
  {
    kinds: inBothGroups('Certificate'),
    read: readExpiry,
    conditions: { '*': 'ignore' },
    fields: {},
    signals: certificateSignals,
    dependencies: issuerOf,
    produces: { kind: SECRET, namedBy: ({ body }) => [textAt(body, 'spec', 'secretName')] },
  },
  // https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74/pkg/controller/certificaterequests/sync.go
  {
    kinds: inBothGroups('CertificateRequest'),
    requires: ['Ready'],
    conditions: {
      'Ready=False/Failed': 'failed',
      'Ready=False/Denied': 'failed',
      'Denied=True': 'failed',
      'InvalidRequest=True': 'failed',
    },
    signals: requestSignals,
    dependencies: issuerOf,
  },
  // https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74/pkg/apis/certmanager/v1/types_issuer.go
  // https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74/pkg/controller/issuers/sync.go
  {
    kinds: inBothGroups('Issuer', 'ClusterIssuer'),
    conditions: { 'Ready=False': 'error' },
    owns: false,
    fix: fixIn('Create the Secret that it names, or correct its server or account'),
  },
  // https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74/pkg/apis/acme/v1/types.go
  { ...acme, kinds: ['Order.acme.cert-manager.io'] },
  // https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74/pkg/controller/acmechallenges/sync.go
  {
    ...acme,
    kinds: ['Challenge.acme.cert-manager.io'],
    // Before it is presented, a reason is an error from the solver. After, it is the self-check, which fails at first.
    signals: ({ body }) => {
      const text = textAt(body, 'status', 'reason');
      const isStuck = text && flagAt(body, 'status', 'processing') && !flagAt(body, 'status', 'presented');
      return isStuck ? [{ level: 'error', source: 'presented: false', text }] : [];
    },
    amend: (finding, challenge) =>
      /^(Reconcil|Failed)/.test(finding.reason) ? { ...finding, fix: challengeFix(challenge) } : finding,
  },
]);
