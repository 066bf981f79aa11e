import { Command, type ParseOptionsResult } from 'commander';
import { withExamples } from './flags/common.ts';
import { inCommandersForm, withHint } from './flags/kubectl-habits.ts';

class Program extends Command {
  override parseOptions(words: string[]): ParseOptionsResult {
    const [first, ...rest] = inCommandersForm(words, this.commands);
    const command = this.commands.find((each) => each.name() === first);
    // Commander would take a chart's --version for the program's.
    const takesChart = command?.name() === 'helm' || command?.options.some(({ long }) => long === '--version');
    if (command && takesChart) return { operands: [command.name()], unknown: rest };
    return super.parseOptions(first === undefined ? [] : [first, ...rest]);
  }
}

export function programOf(commands: readonly ((program: Command) => void)[]): Command {
  const program = new Program('verdict')
    .description('Says whether anything in a Kubernetes cluster works, and if not, why not.')
    .version(PACKAGE_VERSION)
    .exitOverride();
  for (const define of commands) define(program);
  for (const command of program.commands)
    command.configureOutput({ outputError: (complaint, write): void => write(withHint(complaint, command)) });
  program.showHelpAfterError('verdict --help lists the commands.');
  return withExamples(program, [
    ['check -n shop', 'What is wrong in a namespace, and how to fix it'],
    ['check --help', 'The flags of one command'],
  ]);
}
