import type { Condition, LabelSelector } from '@kubernetes-models/apimachinery/apis/meta/v1';
import type { Projection } from '../projection.ts';

export const CONDITION = {
  type: 'text',
  status: 'text',
  reason: 'text',
  message: 'text',
  lastTransitionTime: 'text',
} as const satisfies Projection<Condition>;

export const SELECTOR = {
  matchLabels: 'map',
  matchExpressions: [{ key: 'text', operator: 'text', values: ['text'] }],
} as const satisfies Projection<LabelSelector>;
