import type { Rule } from '../rule.ts';
import { elastic } from './elastic.ts';
import { externalSecrets } from './external-secrets.ts';

// biome-ignore format: one operator a line, in order
export const CATALOGUE: readonly Rule[] = [
  ...elastic,
  ...externalSecrets,
];
