import { linksTo } from '../finding.ts';
import type { Rule } from '../rule.ts';

export const generalRule: Rule = {
  name: 'general',
  kinds: [],
  read: (_resource, context) => ({
    state: 'silent',
    reason: 'NoStatus',
    message: 'Has no status, and owns nothing that shows whether it works',
    links: linksTo(context.ownedAtHand(), 'needs'),
  }),
};
