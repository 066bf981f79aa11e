import type { Command, Option } from 'commander';

const spells = ({ short, long }: Option, word: string | undefined): boolean => word === short || word === long;
const takesValue = ({ options }: Command, word: string | undefined): boolean =>
  word !== undefined && options.some((option) => option.required && spells(option, word));

/** Rewrites what kubectl takes and commander does not: flags before the command, and `-o=json`. */
export function inCommandersForm(words: readonly string[], commands: readonly Command[]): string[] {
  const isCommandAt = (command: Command, index: number): boolean =>
    command.name() === words[index] && !takesValue(command, words[index - 1]);
  const at = words.findIndex((_, index) => commands.some((command) => isCommandAt(command, index)));
  const command = commands.find((candidate) => isCommandAt(candidate, at));
  if (!command || (at > 0 && !words[0]?.startsWith('-'))) return [...words];
  const rest = words.toSpliced(at, 1);
  const flags = [command, ...command.commands];
  const split = rest.flatMap((word, index) => {
    const isJoined = word[2] === '=' && flags.some((owner) => takesValue(owner, word.slice(0, 2)));
    return isJoined && !takesValue(command, rest[index - 1]) ? [word.slice(0, 2), word.slice(3)] : word;
  });
  return [command.name(), ...split];
}

const HINTS: Record<string, string> = {
  '-f': 'Give the source itself, without -f.',
  '--filename': 'Give the source itself, without --filename.',
  '-k': 'A kustomization is known by its files: give it as the source, or pipe kubectl kustomize to -f -.',
  '-R': 'A folder is always read with its subfolders.',
  '--recursive': 'A folder is always read with its subfolders.',
  '-w': 'verdict wait and verdict serve watch.',
  '--watch': 'verdict wait and verdict serve watch.',
  '--set': 'Use -p KEY=VALUE.',
};

/** Follows commander's complaint about a flag of kubectl or Helm with what to do here. */
export function withHint(complaint: string, command: Command): string {
  const flag = /^error: unknown option '(-[\w-]+)/.exec(complaint)?.[1] ?? '';
  const needsSource = /^(-f|--filename|--set)$/.test(flag);
  const hint = needsSource && command.registeredArguments[0]?.name() !== 'source' ? undefined : HINTS[flag];
  return hint === undefined ? complaint : `${complaint.split('\n')[0]}\n(${hint})\n`;
}
