/**
 * OpenShift Insights: https://github.com/openshift/insights-operator/blob/master/docs/gathered-data.md
 * It saves chosen objects, such as unhealthy pods, so none of its lists is complete.
 */

import { type BundleFormat, type FileRole, logRole, parseType } from './format.ts';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const CONFIG = 'config.openshift.io/v1';
const RBAC = 'rbac.authorization.k8s.io/v1';

/** Objects are saved without their kind. The keys are files and folders under `config/`. */
const TYPES = new Map(
  Object.entries({
    'apiserver.json': `${CONFIG}/APIServer`,
    'authentication.json': `${CONFIG}/Authentication`,
    'featuregate.json': `${CONFIG}/FeatureGate`,
    'image.json': `${CONFIG}/Image`,
    'infrastructure.json': `${CONFIG}/Infrastructure`,
    'ingress.json': `${CONFIG}/Ingress`,
    'network.json': `${CONFIG}/Network`,
    'oauth.json': `${CONFIG}/OAuth`,
    'proxy.json': `${CONFIG}/Proxy`,
    'version.json': `${CONFIG}/ClusterVersion`,
    clusteroperator: `${CONFIG}/ClusterOperator`,
    'clusteroperator/imageregistry.operator.openshift.io/config': 'imageregistry.operator.openshift.io/v1/Config',
    'clusteroperator/imageregistry.operator.openshift.io/imagepruner':
      'imageregistry.operator.openshift.io/v1/ImagePruner',
    clusterrolebinding: `${RBAC}/ClusterRoleBinding`,
    crd: 'apiextensions.k8s.io/v1/CustomResourceDefinition',
    mutatingwebhookconfigurations: `${ADMISSION}/MutatingWebhookConfiguration`,
    node: 'v1/Node',
    'pdbs/*': 'policy/v1/PodDisruptionBudget',
    persistentvolumes: 'v1/PersistentVolume',
    'pod/*': 'v1/Pod',
    securitycontextconstraint: 'security.openshift.io/v1/SecurityContextConstraints',
    'storage/storageclasses': 'storage.k8s.io/v1/StorageClass',
    validatingwebhookconfigurations: `${ADMISSION}/ValidatingWebhookConfiguration`,
  }),
);
const TYPES_ELSEWHERE: readonly [RegExp, string][] = [
  [/\/namespaces\/[^/]+\/pods\/[^/]+\/[^/]+\.json$/, 'v1/Pod'],
  [/\/conditional\/namespaces\/[^/]+\/imagestreams\/[^/]+\.json$/, 'image.openshift.io/v1/ImageStream'],
  [/\/rbac\.authorization\.k8s\.io\/clusterroles\/[^/]+\.json$/, `${RBAC}/ClusterRole`],
];

const IN_CONFIG = /\/config\/(?:(?<folder>[^/]+(?:\/[^/]+){0,2})\/)?(?<file>[^/]+\.json)$/;
const LOG =
  /\/config\/pod\/(?<namespace>[^/]+)\/logs\/(?<pod>[^/]+)\/(?<container>[^/_]+)_(?:current|(?<previous>previous))\.log$/;
const LOG_AFTER_ALERT =
  /\/conditional\/namespaces\/(?<namespace>[^/]+)\/pods\/(?<pod>[^/]+)\/containers\/(?<container>[^/]+)\/logs(?<previous>-previous)?\/last-\d+-lines\.log$/;

function typeAt(path: string): string | undefined {
  const { folder, file } = IN_CONFIG.exec(path)?.groups ?? {};
  if (file === undefined) return TYPES_ELSEWHERE.find(([pattern]) => pattern.test(path))?.[1];
  return TYPES.get(folder?.replace(/^(pod|pdbs)\/[^/]+$/, '$1/*') ?? file);
}

export const INSIGHTS: BundleFormat = {
  name: 'Insights archive',
  marker: /\/(?:insights-operator\/gathers|config\/clusteroperator\/[^/]+)\.json$/,
  timeInName: /insights-(\d{4}-\d\d-\d\d)-(\d\d)(\d\d)(\d\d)/,
  roleOf(path): FileRole | undefined {
    // These are saved with their spec alone.
    if (/\/clusteroperator\/operator\.openshift\.io\/(?!insightsoperator\/)/.test(path)) return { holds: 'nothing' };
    const type = parseType(typeAt(path));
    return type ? { holds: 'objects', type } : logRole(LOG.exec(path) ?? LOG_AFTER_ALERT.exec(path));
  },
};
