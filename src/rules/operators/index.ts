import type { Rule } from '../rule.ts';

export const CATALOGUE: readonly Rule[] = [];
