import { kindOf } from '../../graph/kind.ts';
import { linksTo } from '../finding.ts';
import { readApplication } from './argo-cd/application.ts';
import { operator } from './parts/operator.ts';

const APPLICATION = kindOf('argoproj.io/v1alpha1', 'Application');

export const argoCd = operator('argo-cd', [
  { kinds: ['Application.argoproj.io'], owns: false, fields: {}, conditions: { '*': 'ignore' }, read: readApplication },
  {
    kinds: ['ApplicationSet.argoproj.io'],
    owns: false,
    // Its copies of each Application's status are Argo CD's word. The Applications themselves are judged instead.
    fields: {},
    conditions: {
      'ErrorOccurred=True': 'error',
      'ParametersGenerated=False': 'error',
      'ResourcesUpToDate=True': 'ready',
      'ResourcesUpToDate=False': 'error',
      'RolloutProgressing=True': 'busy',
      '*': 'ignore',
    },
    links: (_resource, context, { state }) =>
      linksTo(context.owned(APPLICATION), state === 'slow' ? 'explains' : 'needs'),
  },
  { kinds: ['AppProject.argoproj.io'], configuration: true, fields: {} },
]);
