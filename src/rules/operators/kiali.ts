import { DEPLOYMENT } from '../../graph/kinds/workloads.ts';
import { textAt } from '../../model/untrusted.ts';
import { linksTo } from '../finding.ts';
import { operator } from './parts/operator.ts';

const OWNER = 'operator-sdk/primary-resource';
const OWNER_TYPE = 'operator-sdk/primary-resource-type';

export const kiali = operator('kiali', [
  // https://github.com/operator-framework/ansible-operator-plugins/blob/292a56a487/internal/ansible/controller/reconcile.go
  {
    kinds: ['Kiali.kiali.io', 'OSSMConsole.kiali.io'],
    // Older operators have no Successful condition, and say it in the reason of Running.
    conditions: {
      'Running=True/Successful': 'ready',
      'Running=True': 'busy',
      'Successful=True': 'ready',
      'Failure=True': 'error',
      '*': 'ignore',
    },
    fields: {},
    keeps: { annotations: [OWNER, OWNER_TYPE] },
    // The server may be in another namespace, where an annotation stands in for an owner reference.
    links: ({ body, kind, name, namespace }, context, { state }) => {
      const servers = context
        .all(DEPLOYMENT, textAt(body, 'spec', 'deployment', 'namespace'))
        .filter(
          ({ metadata: { annotations = {} } }) =>
            annotations[OWNER] === `${namespace}/${name}` && annotations[OWNER_TYPE] === `${kind}.kiali.io`,
        );
      return linksTo(servers, state === 'working' ? 'needs' : 'explains');
    },
  },
]);
