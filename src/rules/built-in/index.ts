import type { Rule } from '../rule.ts';

export const BUILT_IN_RULES: readonly Rule[] = [];
