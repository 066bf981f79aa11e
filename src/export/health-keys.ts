import { InputError } from '../model/errors.ts';
import { listing } from '../model/wording.ts';
import { DEFAULT_DEADLINE } from '../rules/settings.ts';
import { INGRESS_SCRIPT, SERVICE_SCRIPT } from './network.ts';
import { KIALI_SCRIPT, PROMETHEUS_SCRIPT } from './operators.ts';
import { POD_SCRIPT } from './pod.ts';
import { preamble } from './preamble.ts';
import { pvcScript } from './pvc.ts';

export interface ExportOptions {
  /** Named as for kubectl. All of them, if there are none. */
  kinds?: readonly string[];
  /** In milliseconds, or Infinity. */
  deadline?: number;
  /** Every StorageClass that binds on first use. */
  firstConsumerClasses?: readonly string[];
}

const CLASS_NAME = /^[a-z\d]([-a-z\d.]*[a-z\d])?$/;

/** The entries for the data of `argocd-cm`. */
export function healthKeys(options: ExportOptions = {}): Record<string, string> {
  const { kinds = [], deadline = DEFAULT_DEADLINE, firstConsumerClasses } = options;
  const invalid = firstConsumerClasses?.find((name) => !CLASS_NAME.test(name));
  if (invalid !== undefined) throw new InputError(`"${invalid}" is not the name of a StorageClass`);
  const checks = [
    { key: 'Pod', names: ['pod', 'pods', 'po'], script: POD_SCRIPT },
    {
      key: 'PersistentVolumeClaim',
      names: ['pvc', 'persistentvolumeclaim', 'persistentvolumeclaims'],
      script: pvcScript(firstConsumerClasses),
    },
    { key: 'Service', names: ['service', 'services', 'svc'], script: SERVICE_SCRIPT },
    { key: 'networking.k8s.io_Ingress', names: ['ingress', 'ingresses', 'ing'], script: INGRESS_SCRIPT },
    { key: 'monitoring.coreos.com_Prometheus', names: ['prometheus', 'prometheuses'], script: PROMETHEUS_SCRIPT },
    { key: 'kiali.io_Kiali', names: ['kiali', 'kialis'], script: KIALI_SCRIPT },
  ];
  const chosen = kinds.map((kind) => {
    const check = checks.find(({ names }) => names.includes(kind.toLowerCase()));
    if (check) return check;
    const known = checks.map(({ names }) => names[0] ?? '');
    throw new InputError(`There is no health check to export for "${kind}"; there are ${listing(known, known.length)}`);
  });
  return Object.fromEntries(
    (chosen.length > 0 ? chosen : checks).map(({ key, script }) => [
      `resource.customizations.health.${key}`,
      preamble(deadline) + script,
    ]),
  );
}
