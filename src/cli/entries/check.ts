// `check` alone. Scripts call it in loops, and it starts sooner without the code of the other commands.
import { defineCheck } from '../commands/check.ts';
import { programOf } from '../root-command.ts';
import { run } from '../run.ts';

run(programOf([defineCheck]));
