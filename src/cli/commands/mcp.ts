import type { Command } from 'commander';
import type { McpFlags } from '../actions/mcp.ts';
import { repeatable, withExamples, withJudgingFlags, withSavedFlags } from '../flags/common.ts';

export function defineMcp(program: Command): void {
  const command = program
    .command('mcp')
    .description('give a coding agent read-only tools, by the Model Context Protocol on standard input and output')
    .option('--no-logs', 'quote no container logs');
  withJudgingFlags(withSavedFlags(command))
    .optionsGroup('What the agent may read:')
    .option('-n, --namespace <name>', "a namespace; repeatable; by default the context's", repeatable)
    .option('-A, --all-namespaces', 'every namespace')
    .option('--context <name>', 'a kubeconfig context; repeatable; by default the current one', repeatable)
    .option('--kubeconfig <file>', 'the kubeconfig file')
    .option('--as <user>', 'the user to impersonate')
    .option('--as-group <group>', 'a group to impersonate; repeatable', repeatable)
    .optionsGroup('Options:');
  withExamples(command, [
    ['mcp --context staging -n shop -n payments', 'Two namespaces of one cluster'],
    ['mcp --from support-bundle.tar.gz', 'Saved objects, with no cluster'],
  ]).action(async (flags: McpFlags) => {
    const { mcp } = await import('../actions/mcp.ts');
    await mcp(flags);
  });
}
