import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import type { ApiObject } from '../../../kube/api-object.ts';
import { ApiError } from '../../../kube/errors.ts';
import { type ExecResult, execInPod } from '../../../kube/pod-exec.ts';
import { messageOf } from '../../../model/errors.ts';
import { listAt, textAt } from '../../../model/untrusted.ts';
import { brief } from '../../../model/wording.ts';
import { DeployError } from '../../../plan/errors.ts';
import type { Manifest, PipeTask } from '../../../plan/plan.ts';
import type { Session } from '../../session.ts';

/** What a ConfigMap or a Secret holds. */
const MAX_SIZE = 2 ** 20;

/** The ConfigMap or Secret, filled with a file of the pod. */
export async function readOutput(
  session: Session,
  pod: ApiObject,
  output: PipeTask['outputs'][number],
): Promise<Manifest> {
  const { path, format, into } = output;
  const isSecret = into.kind === 'Secret';
  const bytes = await readFile(session, pod, path);
  if (format === 'file') {
    return { ...into, [isSecret ? 'data' : 'binaryData']: { [posix.basename(path)]: bytes.toString('base64') } };
  }
  const stored = (value: string): string => (isSecret ? Buffer.from(value).toString('base64') : value);
  return { ...into, data: Object.fromEntries(parseEnvFile(bytes, path).map(([key, value]) => [key, stored(value)])) };
}

async function readFile({ client, signal }: Session, pod: ApiObject, path: string): Promise<Buffer> {
  const { namespace = '', name } = pod.metadata;
  const container = helperOf(pod);
  let result: ExecResult;
  try {
    result = await execInPod(client, { namespace, pod: name, container }, ['cat', path], {
      signal,
      limitBytes: MAX_SIZE,
    });
  } catch (error) {
    if (error instanceof ApiError || !messageOf(error).startsWith('The command printed more')) throw error;
    throw new DeployError(`The pipe file ${path} is larger than 1 MiB, the most that a ConfigMap or Secret holds`);
  }
  if (result.exitCode === 0) return result.stdout;
  const complaint = brief(result.stderr.toString());
  const hint = /denied/i.test(complaint) ? ". Make it readable, or set the init container's runAsUser" : '';
  throw new DeployError(`The pipe file ${path} cannot be read from Pod/${name}: ${complaint}${hint}`);
}

/** A service mesh may have put a container of its own first. */
function helperOf(pod: ApiObject): string | undefined {
  const names = listAt(pod, 'spec', 'containers').map((container) => textAt(container, 'name'));
  return names.find((name) => name === 'waiter') ?? names[0];
}

/** As kubectl's `--from-env-file`: quotes are part of a value. An error quotes no line, which may hold a secret. */
export function parseEnvFile(bytes: Buffer, path: string): [string, string][] {
  if (!isUtf8(bytes)) throw new DeployError(`The pipe's env file ${path} is not UTF-8 text`);
  const lines = bytes.toString().split('\n');
  return lines.flatMap((whole, index): [string, string][] => {
    const line = whole.trimStart().replace(/\r$/, '');
    if (line === '' || line.startsWith('#')) return [];
    const [, key, value = ''] = /^([-._a-z][-.\w]*)=(.*)$/is.exec(line) ?? [];
    if (key === undefined) throw new DeployError(`Line ${index + 1} of the pipe's env file ${path} is not KEY=VALUE`);
    return [[key, value]];
  });
}
