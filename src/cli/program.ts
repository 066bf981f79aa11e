import { Command, type ParseOptionsResult } from 'commander';
import { defineApply } from './commands/apply.ts';
import { defineCheck } from './commands/check.ts';
import { defineCompletion } from './commands/completion.ts';
import { defineDelete } from './commands/delete.ts';
import { defineDiff } from './commands/diff.ts';
import { defineExport } from './commands/export.ts';
import { defineHistory } from './commands/history.ts';
import { defineRender } from './commands/render.ts';
import { defineRollback } from './commands/rollback.ts';
import { defineRules } from './commands/rules.ts';
import { defineRun } from './commands/run.ts';
import { defineServe } from './commands/serve.ts';
import { defineSnapshot } from './commands/snapshot.ts';
import { defineWait } from './commands/wait.ts';
import { withExamples } from './flags.ts';
import { inCommandersForm, withHint } from './kubectl-habits.ts';

/** Each declares its flags in commands/, and loads its work from actions/ only when it runs. */
const COMMANDS = [
  defineCheck,
  defineWait,
  defineServe,
  defineSnapshot,
  defineRender,
  defineDiff,
  defineApply,
  defineHistory,
  defineRollback,
  defineRun,
  defineDelete,
  defineExport,
  defineRules,
  defineCompletion,
];

class Program extends Command {
  override parseOptions(words: string[]): ParseOptionsResult {
    return super.parseOptions(inCommandersForm(words, this.commands));
  }
}

export function createProgram(): Command {
  const program = new Program('verdict')
    .description('Says whether anything in a Kubernetes cluster works, and if not, why not.')
    .version(PACKAGE_VERSION)
    .exitOverride();
  for (const define of COMMANDS) define(program);
  for (const command of program.commands)
    command.configureOutput({ outputError: (complaint, write): void => write(withHint(complaint, command)) });
  program.showHelpAfterError('verdict --help lists the commands.');
  return withExamples(program, [
    ['check -n shop', 'What is wrong in a namespace, and how to fix it'],
    ['check --help', 'The flags of one command'],
  ]);
}
