// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are shell code
import type { Command, Option } from 'commander';
import { print } from '../terminal/output.ts';

export type Shell = 'bash' | 'zsh' | 'fish';

const PROGRAMS = ['verdict', 'kubectl-verdict'];

const flagsOf = ({ short, long }: Option): string[] => [short, long].filter((flag) => flag !== undefined);
const wordsOf = (command: Command): string[] => [
  ...command.commands.map((inner) => inner.name()),
  ...command.registeredArguments.flatMap(({ argChoices = [] }) => argChoices),
];
const optionsOf = (command: Command): Option[] => [command, ...command.commands].flatMap(({ options }) => options);

function bashCases(command: Command): string[] {
  const name = command.name();
  const values = optionsOf(command)
    .filter(({ required }) => required)
    .map(
      (option) =>
        `${flagsOf(option)
          .map((flag) => `${name}:${flag}:*`)
          .join('|')}) words='${option.argChoices?.join(' ') ?? ''}' ;;`,
    );
  const flags = [...optionsOf(command).flatMap(({ long }) => long ?? []), '--help'];
  return [
    ...values,
    `${name}:*:-*) words='${flags.join(' ')}' ;;`,
    `${name}:*) words='${wordsOf(command).join(' ')}' ;;`,
  ];
}

/** With no words to offer, the shell completes file names. */
function bash(program: Command): string[] {
  return [
    '_verdict() {',
    '  local words= current=${COMP_WORDS[COMP_CWORD]}',
    `  if ((COMP_CWORD == 1)); then words='${program.commands.map((command) => command.name()).join(' ')}'`,
    '  else case ${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD-1]}:$current in',
    ...program.commands.flatMap(bashCases).map((line) => `    ${line}`),
    '  esac; fi',
    '  COMPREPLY=($(compgen -W "$words" -- "$current"))',
    '}',
    `complete -o default -F _verdict ${PROGRAMS.join(' ')}`,
  ];
}

function zsh(program: Command): string[] {
  return [
    '(( $+functions[compdef] )) || { autoload -U compinit && compinit; }',
    'autoload -U bashcompinit && bashcompinit',
    ...bash(program),
  ];
}

function fish(program: Command): string[] {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const complete = `complete ${PROGRAMS.map((name) => `-c ${name}`).join(' ')}`;
  return program.commands.flatMap((command) => {
    const inside = `${complete} -n '__fish_seen_subcommand_from ${command.name()}'`;
    const options = optionsOf(command).map(({ short, long, required, argChoices, description }) => {
      const names = `${short ? ` -s ${short.slice(1)}` : ''}${long ? ` -l ${long.slice(2)}` : ''}`;
      const value = argChoices ? ` -x -a '${argChoices.join(' ')}'` : required ? ' -r' : '';
      return `${inside}${names}${value} -d ${quoted(description)}`;
    });
    const words = wordsOf(command).length > 0 ? [`${inside} -f -a '${wordsOf(command).join(' ')}'`] : [];
    return [
      `${complete} -n __fish_use_subcommand -f -a ${command.name()} -d ${quoted(command.description())}`,
      ...words,
      ...options,
    ];
  });
}

export async function completion(program: Command, shell: Shell): Promise<void> {
  await print(`${{ bash, zsh, fish }[shell](program).join('\n')}\n`);
}
