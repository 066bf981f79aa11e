import { kindOf } from '../../graph/kind.ts';
import { linksTo } from '../finding.ts';
import { readApplication } from './argo-cd/application.ts';
import { operator } from './parts/operator.ts';

const APPLICATION = kindOf('argoproj.io/v1alpha1', 'Application');

export const argoCd = operator('argo-cd', [
  // https://github.com/argoproj/argo-cd/blob/37ee0097cf/controller/appcontroller.go
  // https://github.com/argoproj/argo-cd/blob/37ee0097cf/controller/state.go
  {
    kinds: ['Application.argoproj.io'],
    owns: false,
    fields: {},
    conditions: { '*': 'ignore' },
    read: readApplication,
  },
  // https://github.com/argoproj/argo-cd/blob/37ee0097cf/applicationset/progressivesync/progressive_sync.go
  // https://github.com/argoproj/argo-cd/blob/37ee0097cf/pkg/apis/application/v1alpha1/applicationset_types.go
  {
    kinds: ['ApplicationSet.argoproj.io'],
    owns: false,
    // Its copies of each Application's status are Argo CD's word. The Applications themselves are judged instead.
    fields: {},
    conditions: {
      'ErrorOccurred=True': 'error',
      'InvalidRolloutConfig=True': 'blocked',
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
