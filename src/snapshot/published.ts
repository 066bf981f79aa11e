/** What a snapshot publishes of a built-in kind. Rules may read more: a field is not published by being projected. */

import { type Fields, fieldsAt, isFields } from '../model/untrusted.ts';

/**
 * Text that names something, or tells a state, a time or an amount. `holder.field` is the field in that holder only.
 * Never list a field that can hold a user's own value, such as `env.value` or `args`: `derive` a result from it.
 */
const PUBLISHED = new Set(
  `apiVersion kind name namespace group version scope plural singular shortNames jsonPath
  key operator matchExpressions.values
  type status phase reason message conditionType
  lastTransitionTime lastUpdateTime lastPhaseTransitionTime lastScheduleTime lastSuccessfulTime startTime startedAt finishedAt
  dnsPolicy nameservers hostnames serviceAccountName protocol clusterIP
  image nodeName schedulerName restartPolicy
  strategy podManagementPolicy currentRevision updateRevision schedule concurrencyPolicy
  ip hostname ports.error externalName externalIPs targetPort serviceName servicePort ingressClassName controller
  claimName secretName volumeName storageClassName provisioner volumeBindingMode persistentVolumeReclaimPolicy
  taints.value effect topologyKey namespaces matchFields.values scopes
  accessModes volumeMode targetVolumeAttributesClassName attacher persistentVolumeName
  driver secretProviderClass image.reference resourceClaimName deviceClassName
  policyTypes ports.port appProtocol rules.host tls.hosts
  failurePolicy caBundle signerName status.certificate`.split(/\s+/),
);

/** Maps that are published with all their entries. */
const PUBLISHED_MAPS = new Set([
  'labels',
  'matchLabels',
  'selector',
  'nodeSelector',
  'requests',
  'limits',
  'capacity',
  'allocatable',
  'overhead',
  'allocatedResourceStatuses',
  'hard',
  'used',
]);

function publishedPart(value: unknown, field: string, holder: string): unknown {
  if (Array.isArray(value)) return value.flatMap((item) => publishedPart(item, field, holder) ?? []);
  if (isFields(value))
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, publishedPart(inner, key, field)]));
  if (typeof value !== 'string' || value === '') return value;
  return PUBLISHED.has(field) || PUBLISHED.has(`${holder}.${field}`) || PUBLISHED_MAPS.has(holder) ? value : undefined;
}

/** The numbers, flags, listed text and derived results of a body. */
export function publishedBody({ derived, ...fields }: Fields): Fields {
  return { ...fieldsAt(publishedPart(fields, '', '')), derived };
}
