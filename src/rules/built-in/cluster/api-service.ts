import type { BodyOf } from '../../../graph/kind.ts';
import { API_SERVICE } from '../../../graph/kinds/cluster.ts';
import type { Resource } from '../../../model/resource.ts';
import { conditionOf, describeCondition } from '../../conditions.ts';
import type { Finding } from '../../finding.ts';
import { kubectl, kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';
import { serviceLinks, withProbe } from './serving.ts';

type ApiService = Resource<BodyOf<typeof API_SERVICE>>;

/** https://github.com/kubernetes/kube-aggregator/blob/232ca687ab/pkg/controllers/status/remote/remote_available_controller.go */
function read(apiService: ApiService, context: Context): Finding {
  const service = apiService.body.spec?.service;
  const available = conditionOf(apiService.body, 'Available');
  if (available?.holds) {
    const finding: Finding = {
      state: 'working',
      reason: 'Ready',
      message: 'Is available',
      links: serviceLinks([service], 'needs'),
    };
    return service ? withProbe(finding, context) : finding;
  }
  const backend = `Service ${service?.namespace}/${service?.name}`;
  const isOrphan = available?.reason === 'ServiceNotFound';
  return {
    state: isOrphan || available?.reason === 'ServicePortError' ? 'blocked' : 'waiting',
    reason: 'ApiUnavailable',
    message: isOrphan ? `Is not available: ${backend} does not exist` : 'Is not available',
    since: available?.since,
    evidence: available ? [describeCondition(available)] : [],
    fix: isOrphan
      ? {
          text: 'Install its backend again or, if that was removed on purpose, delete it (warning: this removes its API)',
          command: kubectlOn(context, 'delete', apiService),
          destructive: true,
        }
      : {
          text: 'Check the server behind it',
          command: kubectl(context, ['describe', `service/${service?.name}`], service?.namespace),
        },
    links: serviceLinks([service], 'explains'),
  };
}

export const apiServiceRule: Rule<ApiService['body']> = { name: 'api-service', kinds: [API_SERVICE], read };
