import { DEPLOYMENT } from '../../graph/kinds/workloads.ts';
import { textAt } from '../../model/untrusted.ts';
import { linksTo } from '../finding.ts';
import { operator } from '../generic/operator.ts';

export const kiali = operator('kiali', [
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
    // The server may be in another namespace, where an annotation stands in for an owner reference.
    links: ({ body, kind, name, namespace }, context, { state }) => {
      const servers = context
        .all(DEPLOYMENT, textAt(body, 'spec', 'deployment', 'namespace'))
        .filter(
          ({ metadata: { annotations = {} } }) =>
            annotations['operator-sdk/primary-resource'] === `${namespace}/${name}` &&
            annotations['operator-sdk/primary-resource-type'] === `${kind}.kiali.io`,
        );
      return linksTo(servers, state === 'working' ? 'needs' : 'explains');
    },
  },
]);
