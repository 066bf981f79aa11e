import { compare } from '../../deploy/diff.ts';
import type { Difference } from '../../deploy/preflight/object-diff.ts';
import { requireAccepted } from '../../deploy/preflight/preflight.ts';
import { count } from '../../model/wording.ts';
import { BOLD, CYAN, DIM, GREEN, paint, RED } from '../../report/colours.ts';
import { nameOf } from '../../report/phrases.ts';
import { terminalText } from '../../report/safe-text.ts';
import { openSource } from '../../sources/open-source.ts';
import { deploying } from '../deploying.ts';
import { EXIT } from '../exit-codes.ts';
import type { DeployFlags } from '../flags/deploy.ts';
import type { SourceFlags } from '../flags/source.ts';
import { wantsColour } from '../terminal/output.ts';

export interface DiffFlags extends Omit<DeployFlags, 'output'>, SourceFlags {
  output: 'text' | 'json' | 'yaml';
  exitZero?: boolean;
}

const STATES: Record<Difference['change'], string> = {
  none: 'Synced',
  create: 'OutOfSync, would be created',
  update: 'OutOfSync, would be changed',
  recreate: 'OutOfSync, would be replaced with --recreate',
  prune: 'OutOfSync, would be deleted',
  leftover: 'OutOfSync, no longer in the source',
  hook: 'hook, would run',
  'changed-hook': 'OutOfSync, a changed hook',
  outdated: 'OutOfSync, differs, but crds/ is never upgraded without --upgrade-crds',
  pipe: 'pipe task, would run and replace its results',
};
const COLOURS: Record<string, number> = { '+': GREEN, '-': RED, '@': CYAN };

const differs = ({ change }: Pick<Difference, 'change'>): boolean => change !== 'none' && change !== 'hook';

function* textOf(differences: readonly Difference[], namespace: string, isWhole: boolean): Generator<string> {
  const colour = wantsColour(process.stdout);
  const painted = (code: number | undefined, line: string): string =>
    `${paint({ colour }, code, terminalText(line))}\n`;
  for (const difference of differences) {
    const { ref, change, remark, lines } = difference;
    yield painted(
      differs(difference) ? BOLD : DIM,
      `${nameOf(ref, namespace)}: ${STATES[change]}${remark ? ` (${remark})` : ''}`,
    );
    for (const line of lines) yield painted(COLOURS[line.charAt(0)], line);
    if (lines.length > 0) yield '\n';
  }
  const amount = differences.filter(differs).length;
  if (amount > 0) yield `${count(amount, 'object differs', 'objects differ')}\n`;
  else if (isWhole) yield 'No differences\n';
}

export function diff(path: string, flags: DiffFlags): Promise<number> {
  const output = flags.output === 'text' ? 'tree' : flags.output;
  return deploying({ ...flags, output }, async ({ options, sourceOptions, result }) => {
    const source = await openSource(path, sourceOptions);
    const target = { name: flags.name, namespace: flags.namespace || undefined };
    const { release, differences, checked } = await compare(source, target, options);
    const objects = differences.map(({ ref, ...rest }) => ({ ...ref, differs: differs(rest), ...rest }));
    const isWhole = checked.every(({ error }) => error === undefined);
    const data = { release, differs: !isWhole || differences.some(differs), objects };
    await result.printData(data, textOf(differences, release.namespace, isWhole));
    requireAccepted(checked, 'and could not be compared');
    return data.differs && !flags.exitZero ? EXIT.failed : EXIT.ok;
  });
}
