import type { Condition, LabelSelector } from 'kubernetes-types/meta/v1.d.ts';
import type { Shape } from '../shape.ts';

export const CONDITION = {
  type: 'text',
  status: 'text',
  reason: 'text',
  message: 'text',
  lastTransitionTime: 'text',
} as const satisfies Shape<Condition>;

export const SELECTOR = {
  matchLabels: 'map',
  matchExpressions: [{ key: 'text', operator: 'text', values: ['text'] }],
} as const satisfies Shape<LabelSelector>;
