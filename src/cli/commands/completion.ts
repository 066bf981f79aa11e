import { Argument, type Command } from 'commander';
import type { Shell } from '../actions/completion.ts';
import { withExamples } from '../flags/common.ts';

export function defineCompletion(program: Command): void {
  const command = program
    .command('completion')
    .description('print a script that completes commands and flags')
    .addArgument(new Argument('<shell>', 'your shell').choices(['bash', 'zsh', 'fish']));
  withExamples(command, [
    ["echo 'source <(verdict completion bash)' >> ~/.bashrc", 'Bash'],
    ["echo 'source <(verdict completion zsh)' >> ~/.zshrc", 'Zsh'],
    ["echo 'verdict completion fish | source' >> ~/.config/fish/config.fish", 'Fish'],
  ]).action(async (shell: Shell) => {
    const { completion } = await import('../actions/completion.ts');
    await completion(program, shell);
  });
}
