import { posix } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { at, type Fields, fieldsAt, isFields, listAt, textAt } from '../../model/untrusted.ts';
import type { Manifest, PipeTask } from '../../plan/plan.ts';
import { parseYaml } from '../../syntax/yaml.ts';
import { withConventions } from './conventions.ts';
import { type Instance, type Position, renderText, templatePath } from './instance.ts';
import type { KudoPipeTask } from './operator.ts';

const DEFAULT_IMAGE = 'busybox:1.37';

/** KUDO's name for a pipe's pod or result. */
export function pipeName(...parts: string[]): string {
  return parts.map((part) => part.toLowerCase().replace(/[^a-z0-9]/g, '')).join('.');
}

export function compilePipe({ name, spec }: KudoPipeTask, instance: Instance, position: Position): PipeTask {
  const path = templatePath(instance, spec.pod);
  const refuse = (problem: string): never => {
    throw new InputError(`${path}: ${problem}`);
  };
  // Not read as a manifest, since a pipe's pod needs no name.
  const [pod, ...others] = parseYaml(renderText(instance, spec.pod, position), `${path} (rendered)`);
  if (!isFields(pod) || others.length > 0 || (pod.kind ?? 'Pod') !== 'Pod') refuse('must hold one Pod');
  const podSpec = fieldsAt(pod, 'spec');
  const { writer, mount } = findWriterAndMount(podSpec, refuse);
  const object = (kind: string, suffix: string, fields: Fields): Manifest => {
    const own = pipeName(instance.name, position.plan, position.phase, position.step, name, suffix);
    const metadata = { ...fieldsAt(fields, 'metadata'), name: own, namespace: instance.namespace };
    return withConventions({ apiVersion: 'v1', kind, ...fields, metadata }, instance, position);
  };

  const outputs = spec.pipe.map(({ file, envFile, kind, key }): PipeTask['outputs'][number] => {
    const written = posix.normalize(file || (envFile ?? ''));
    const folder = posix.join(textAt(mount, 'mountPath') ?? '', '/');
    if (!written.startsWith(folder))
      refuse(`the pipe file ${written} is not under ${folder}, where the emptyDir is mounted`);
    if (file && !/^[-.\w]+$/.test(posix.basename(written))) {
      refuse(`the name of the pipe file ${written} becomes a key, so it may hold only letters, digits, -, _ and .`);
    }
    const into = object(kind, key, kind === 'Secret' ? { type: 'Opaque' } : {});
    return { path: written, format: file ? 'file' : 'env', into };
  });

  const metadata = fieldsAt(pod, 'metadata');
  const fields = {
    metadata: { ...metadata, annotations: { ...fieldsAt(metadata, 'annotations'), 'kudo.dev/pipepod': 'true' } },
    spec: {
      terminationGracePeriodSeconds: 0,
      ...podSpec,
      restartPolicy: 'OnFailure',
      containers: [waiter(writer, mount, instance.pipeImage)],
    },
  };
  return { kind: 'pipe', pod: object('Pod', 'pipepod', fields), outputs };
}

function findWriterAndMount(spec: Fields, refuse: (problem: string) => never): { writer: unknown; mount: Fields } {
  const writers = listAt(spec, 'initContainers');
  if (writers.length !== 1 || listAt(spec, 'containers').length > 0) {
    refuse("a pipe's pod has one init container, which writes the files, and no containers");
  }
  if ((textAt(spec, 'restartPolicy') ?? 'OnFailure') !== 'OnFailure')
    refuse('restartPolicy must be OnFailure, or unset');
  const shared = listAt(spec, 'volumes').filter((volume) => isFields(at(volume, 'emptyDir')));
  if (shared.length !== 1) refuse("a pipe's pod has one volume with emptyDir: {}, which holds the files");
  const name = textAt(shared[0], 'name');
  const mount = listAt(writers[0], 'volumeMounts').find((one) => textAt(one, 'name') === name);
  return isFields(mount)
    ? { writer: writers[0], mount }
    : refuse(`the init container does not mount the volume ${name}`);
}

/**
 * Keeps the files readable. It runs as the writer did, so it can read them, and passes the policies and quotas that
 * the writer passes. It ends by itself in case Verdict is killed.
 */
function waiter(writer: unknown, mount: Fields, image = DEFAULT_IMAGE): Fields {
  const { privileged: _, ...securityContext } = fieldsAt(writer, 'securityContext');
  const sized = (field: string): Fields => {
    const amounts = Object.entries(fieldsAt(writer, 'resources', field));
    return Object.fromEntries(amounts.filter(([name]) => ['cpu', 'memory', 'ephemeral-storage'].includes(name)));
  };
  return {
    name: 'waiter',
    image,
    command: ['sleep', '3600'],
    // With a probe, the gate does not wait to see whether it stays up.
    readinessProbe: { exec: { command: ['cat', '/dev/null'] }, periodSeconds: 1, timeoutSeconds: 10 },
    volumeMounts: [{ ...mount, readOnly: true }],
    securityContext,
    resources: { requests: sized('requests'), limits: sized('limits') },
  };
}
