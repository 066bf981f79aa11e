/** troubleshoot.sh: https://github.com/replicatedhq/troubleshoot/blob/main/pkg/collect/cluster_resources.go */

import { type BundleFormat, type FileRole, logRole, parseType } from './format.ts';

/** Older versions save bare arrays whose items have no kind. */
const TYPES = new Map(
  Object.entries({
    configmaps: 'v1/ConfigMap',
    cronjobs: 'batch/v1/CronJob',
    'custom-resource-definitions': 'apiextensions.k8s.io/v1/CustomResourceDefinition',
    daemonsets: 'apps/v1/DaemonSet',
    deployments: 'apps/v1/Deployment',
    endpoints: 'v1/Endpoints',
    events: 'v1/Event',
    ingress: 'networking.k8s.io/v1/Ingress',
    jobs: 'batch/v1/Job',
    limitranges: 'v1/LimitRange',
    namespaces: 'v1/Namespace',
    nodes: 'v1/Node',
    pods: 'v1/Pod',
    pvcs: 'v1/PersistentVolumeClaim',
    pvs: 'v1/PersistentVolume',
    replicasets: 'apps/v1/ReplicaSet',
    services: 'v1/Service',
    statefulsets: 'apps/v1/StatefulSet',
    'storage-classes': 'storage.k8s.io/v1/StorageClass',
  }),
);

const LOG =
  /\/cluster-resources\/pods\/logs\/(?<namespace>[^/]+)\/(?<pod>[^/]+)\/(?<container>[^/]+?)(?<previous>-previous)?(?<!-logs-errors)\.log$/;
const LIST = /\/cluster-resources\/(?<resource>[^/]+)(?:\/(?<namespace>[^/]+))?\.json$/;
const NO_OBJECTS = /^(?:auth-cani-list|groups|image-pull-secrets|license|resources)$/;

export const SUPPORT_BUNDLE: BundleFormat = {
  name: 'support bundle',
  marker: /\/cluster-resources\/(?:(?:groups|resources|nodes|namespaces)|(?:pods|auth-cani-list)\/[^/]+)\.json$/,
  timeInName: /support-bundle-(\d{4}-\d\d-\d\d)T(\d\d)_(\d\d)_(\d\d)/,
  roleOf(path): FileRole | undefined {
    const { resource, namespace } = LIST.exec(path)?.groups ?? {};
    if (resource === undefined) return logRole(LOG.exec(path));
    if (NO_OBJECTS.test(resource)) return { holds: 'nothing' };
    if (resource.endsWith('-errors') || namespace === `${resource}-errors`) return { holds: 'collection errors' };
    if (resource === 'custom-resources') return { holds: 'objects' };
    // A collector can be limited to some namespaces.
    const listOf = resource === 'namespaces' ? undefined : { namespace };
    return { holds: 'objects', type: parseType(TYPES.get(resource)), listOf };
  },
};
