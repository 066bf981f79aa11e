import { type Command, Option } from 'commander';
import type { RulesFlags } from '../actions/rules.ts';
import { withExamples, withRuleFlags } from '../flags/common.ts';

export function defineRules(program: Command): void {
  const command = program
    .command('rules')
    .description('list the kinds that Verdict has rules for')
    .addOption(new Option('-o, --output <format>', 'the form of the list').choices(['table', 'json']).default('table'));
  withExamples(withRuleFlags(command), [
    ['rules', 'Every known kind, with the rule that judges it'],
    ['rules | grep fluxcd', 'What is known of one operator'],
    ['rules --rules argocd-cm.yaml', 'With your own rules first'],
  ]).action(async (flags: RulesFlags) => {
    const { rules } = await import('../actions/rules.ts');
    await rules(flags);
  });
}
