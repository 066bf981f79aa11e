/** Why a container's program never ran: its command is not there, or a mount is in its way. */

import { CONFIG_MAP } from '../../../graph/kinds/configuration.ts';
import { LONGEST_SEARCH } from '../../../logs/log-line.ts';
import type { LogReading } from '../../../logs/read-log.ts';
import { didYouMean, listing } from '../../../model/wording.ts';
import type { Explanation } from '../../explanation.ts';
import { editFix } from '../../fixes.ts';
import type { LoggedFault } from './container-log.ts';
import { findMount, type Mount } from './file-faults.ts';
import { keysOf } from './references.ts';
import { volumeNamed } from './volumes.ts';

type Subject = Pick<LoggedFault, 'pod' | 'container' | 'context'>;

/** runc's words, and crun's: https://github.com/containers/crun/blob/ba38286f7d/src/libcrun/utils.c */
const NO_COMMAND =
  /exec: \\*"([^"\\]{1,300})\\*": (?:executable file not found|stat [^:]{1,300}: no such file)|executable file `([^`]{1,300})` not found/;
/** A shell's words, with which it exits 127. */
const NO_COMMAND_IN_SHELL =
  /: (?:exec: )?(?:line \d{1,5}: )?([\w./-]{1,300}): (?:(?:command )?not found|No such file or directory)$/;
/** The runtime has found the file, and the kernel then misses what the file itself asks for. */
const NO_INTERPRETER = /^exec ([\w./-]{1,300}): no such file or directory$|exec user process caused:? "?no such file/;
const BINARY_VARIABLE = /variable value can't contain null\S{0,10} \\*"([\w.-]{1,253})=/;
const PROGRAM_FOLDER = /^(\/usr(\/local)?)?\/s?bin\/?$/;

const interpreterFix = (program: string): string =>
  `For a script, check the #! line of ${program} and use Unix line endings; for a binary, build it statically or for this image's C library`;

function explainMissingCommand(subject: Subject, command: string): Explanation {
  const { pod, container, context } = subject;
  const missing = (why: string, remedy: string): Explanation => ({
    diagnosis: 'CommandMissing',
    why,
    fix: editFix(remedy, pod, context),
    confirmed: true,
  });
  // Arguments are not shown.
  if (command.startsWith('-'))
    return missing(
      "it starts with a flag and no program, as its args replace its image's whole command",
      `Set the command of container ${container.name} to the program that takes those args,`,
    );
  if (command.includes(' '))
    return missing(
      'its command is one string with spaces, which is taken as the name of one program',
      `Give each word of the command of container ${container.name} as an item of its own, or run it with sh -c,`,
    );
  const mount = command.startsWith('/')
    ? findMount(subject, command)
    : container.setup.mounts?.find(({ path = '' }) => PROGRAM_FOLDER.test(path) && !command.includes('/'));
  if (!mount)
    return missing(
      `it runs ${command}, which its image does not have`,
      `Correct the command of container ${container.name}, or use an image that has ${command},`,
    );
  return missing(
    `it runs ${command}, which is not there, and volume ${mount.volume} hides what its image has at ${mount.path}`,
    `Mount volume ${mount.volume} at another path, or put ${command} into it,`,
  );
}

/** The kubelet mounts an empty folder for a `subPath` that is no key. */
function explainWrongSubPath({ pod, context }: Subject, mount: Mount): Explanation | undefined {
  const { subPath } = mount;
  const name = volumeNamed(pod, mount.volume)?.configMap?.name;
  const configMap = subPath && name ? context.get(CONFIG_MAP, name) : undefined;
  const keys = keysOf(configMap);
  if (!configMap || !subPath || subPath.includes('$(') || mount.hasItems || keys.includes(subPath)) return undefined;
  return {
    diagnosis: 'SubPathWrong',
    why: `${mount.path} is an empty folder, as its subPath ${subPath} is no key of ConfigMap ${name}${didYouMean(subPath, keys)}`,
    evidence: [`The ConfigMap has ${listing(keys) || 'no keys'}`],
    fix: editFix(`Set the subPath of the mount at ${mount.path} to a key of ConfigMap ${name}`, pod, context),
    confirmed: true,
  };
}

/** https://github.com/kubernetes/kubernetes/issues/61545 has the runtime's words. */
function explainFolderOnFile(subject: Subject, said: string): Explanation | undefined {
  const { pod, container, context } = subject;
  const unescaped = said.replaceAll('\\', '');
  const mount = container.setup.mounts?.find(({ path }) => unescaped.includes(`${path}"`));
  if (!mount || !/\bmount.*not a directory/i.test(said)) return undefined;
  return (
    explainWrongSubPath(subject, mount) ?? {
      diagnosis: 'SubPathWrong',
      why: `volume ${mount.volume} cannot be mounted at ${mount.path}, as one is a folder and the other a file`,
      fix: editFix(`To mount one file at ${mount.path}, set its subPath to a file of the volume,`, pod, context),
      confirmed: true,
    }
  );
}

/** Reads the runtime's message about a container that it could not start. */
export function explainStartError(subject: Subject, message: string): Explanation | undefined {
  const said = message.slice(0, LONGEST_SEARCH);
  const { pod, context } = subject;
  const variable = BINARY_VARIABLE.exec(said)?.[1];
  if (variable) {
    return {
      why: `its variable ${variable} holds binary data, which no variable can`,
      fix: editFix('Mount that key of its Secret as a file, and not as a variable,', pod, context),
    };
  }
  const [, byRunc, byCrun] = NO_COMMAND.exec(said) ?? [];
  const command = byRunc ?? byCrun;
  return command ? explainMissingCommand(subject, command) : explainFolderOnFile(subject, said);
}

/** Reads the error in the log of a container that started, but whose program may not have. */
export function explainLoggedStart(subject: Subject, log: LogReading, exitCode = 0): Explanation | undefined {
  const last = log.lines.at(-1)?.text.slice(0, LONGEST_SEARCH).trim() ?? '';
  const command = exitCode === 127 && !last.includes('shared libraries') && NO_COMMAND_IN_SHELL.exec(last)?.[1];
  if (command && !command.includes('/')) return explainMissingCommand(subject, command);
  // A shell says the same of a file that is there, and lacks its interpreter.
  if (command) {
    const fix = [{ text: `Check that the container has ${command}` }, { text: interpreterFix(command) }];
    return {
      diagnosis: 'CommandMissing',
      why: `its shell cannot find ${command}, or the interpreter or loader that this needs`,
      fix,
    };
  }
  const interpreter = NO_INTERPRETER.exec(last);
  if (interpreter) {
    const program = interpreter[1] ?? 'its program';
    const why = `${program} exists, but the interpreter or loader that it needs does not`;
    return { diagnosis: 'CommandMissing', why, fix: interpreterFix(program), confirmed: true };
  }
  const said = log.telling?.text.slice(0, LONGEST_SEARCH) ?? last;
  if (!/is a directory|\bEISDIR\b/i.test(said)) return undefined;
  const mounts = (subject.container.setup.mounts ?? []).filter(
    ({ path = '' }) => !said.includes('/') || said.includes(path),
  );
  return mounts.flatMap((mount) => explainWrongSubPath(subject, mount) ?? [])[0];
}
