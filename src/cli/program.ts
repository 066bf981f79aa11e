import type { Command } from 'commander';
import { defineApply } from './commands/apply.ts';
import { defineCheck } from './commands/check.ts';
import { defineCompletion } from './commands/completion.ts';
import { defineDelete } from './commands/delete.ts';
import { defineDiff } from './commands/diff.ts';
import { defineExport } from './commands/export.ts';
import { defineHelm } from './commands/helm.ts';
import { defineHistory } from './commands/history.ts';
import { defineMcp } from './commands/mcp.ts';
import { definePreflight } from './commands/preflight.ts';
import { defineRender } from './commands/render.ts';
import { defineRollback } from './commands/rollback.ts';
import { defineRules } from './commands/rules.ts';
import { defineRun } from './commands/run.ts';
import { defineServe } from './commands/serve.ts';
import { defineSnapshot } from './commands/snapshot.ts';
import { defineValues } from './commands/values.ts';
import { defineWait } from './commands/wait.ts';
import { programOf } from './root-command.ts';

/** Each declares its flags in commands/, and loads its work from actions/ only when it runs. */
const COMMANDS = [
  defineCheck,
  defineWait,
  defineServe,
  defineMcp,
  defineSnapshot,
  defineRender,
  definePreflight,
  defineDiff,
  defineApply,
  defineHistory,
  defineValues,
  defineRollback,
  defineRun,
  defineDelete,
  defineHelm,
  defineExport,
  defineRules,
  defineCompletion,
];

export function createProgram(): Command {
  return programOf(COMMANDS);
}
