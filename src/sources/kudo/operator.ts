import * as v from 'valibot';
import { InputError } from '../../model/errors.ts';
import { didYouMean } from '../../model/wording.ts';
import { flag, listOf, notOneOf, readAs, text, word } from './schema.ts';

const resources = v.pipe(listOf(word), v.nonEmpty('must name a template'));

const pipeOutput = v.pipe(
  v.object({
    file: v.nullish(text),
    envFile: v.nullish(text),
    kind: v.picklist(['ConfigMap', 'Secret'], notOneOf(['ConfigMap', 'Secret'])),
    key: v.pipe(text, v.regex(/^[\w-]+$/, 'may hold only letters, digits, - and _')),
  }),
  v.check(({ file, envFile }) => !file !== !envFile, 'needs either file or envFile'),
);

const apply = v.object({ name: word, kind: v.literal('Apply'), spec: v.object({ resources }) });
const remove = v.object({ name: word, kind: v.literal('Delete'), spec: v.object({ resources }) });
const toggle = v.object({ name: word, kind: v.literal('Toggle'), spec: v.object({ parameter: word, resources }) });
const dummy = v.object({
  name: word,
  kind: v.literal('Dummy'),
  spec: v.nullish(v.object({ done: v.nullish(flag), wantErr: v.nullish(flag) }), {}),
});
const pipe = v.object({
  name: word,
  kind: v.literal('Pipe'),
  spec: v.object({ pod: word, pipe: v.pipe(listOf(pipeOutput), v.nonEmpty('must name a file')) }),
});
const child = v.object({
  name: word,
  kind: v.literal('KudoOperator'),
  spec: v.object({
    package: word,
    operatorVersion: v.nullish(text),
    appVersion: v.nullish(text),
    instanceName: v.nullish(text),
    parameterFile: v.nullish(text),
  }),
});
const TASKS = [apply, remove, toggle, dummy, pipe, child] as const;

const strategy = v.nullish(text);
const step = v.object({ name: word, tasks: v.nullish(listOf(word), []) });
const phase = v.object({ name: word, strategy, steps: v.nullish(listOf(step), []) });
const plan = v.object({ strategy, phases: v.nullish(listOf(phase), []) });

export const apiVersion = v.nullish(v.literal('kudo.dev/v1beta1', 'must be kudo.dev/v1beta1'));

const operator = v.object({
  apiVersion,
  name: word,
  operatorVersion: word,
  appVersion: v.nullish(text, ''),
  kubernetesVersion: v.nullish(text),
  namespaceManifest: v.nullish(text),
  tasks: v.nullish(listOf(v.variant('kind', TASKS, notOneOf(TASKS.map(({ entries }) => entries.kind.literal)))), []),
  plans: v.record(v.string(), plan),
});

export type Operator = v.InferOutput<typeof operator>;
export type KudoPlan = v.InferOutput<typeof plan>;
export type KudoTask = Operator['tasks'][number];
export type KudoPipeTask = v.InferOutput<typeof pipe>;
export type KudoChildTask = v.InferOutput<typeof child>;

/** Reads `operator.yaml`. */
export function parseOperator(source: string, file: string): Operator {
  if (/^version:/m.test(source) && !source.includes('operatorVersion')) {
    throw new InputError(`${file}: operatorVersion is missing; early KUDO called it version, so rename that`);
  }
  const parsed = readAs(operator, source, file);
  if (parsed.plans.deploy === undefined) throw new InputError(`${file}: a package needs a plan named deploy`);
  const known = new Set<string>();
  for (const { name } of parsed.tasks) {
    if (known.has(name)) throw new InputError(`${file}: the task ${name} appears twice`);
    known.add(name);
  }
  for (const [name, { phases }] of Object.entries(parsed.plans)) {
    const unknown = phases.flatMap(({ steps }) => steps.flatMap(({ tasks }) => tasks)).find((task) => !known.has(task));
    if (unknown === undefined) continue;
    throw new InputError(
      `${file}: plan ${name} uses the task ${unknown}, which is not defined${didYouMean(unknown, known)}`,
    );
  }
  return parsed;
}

export function templatesOf({ kind, spec }: KudoTask): string[] {
  if (kind === 'Dummy') return [];
  if (kind === 'Pipe') return [spec.pod];
  if (kind === 'KudoOperator') return spec.parameterFile ? [spec.parameterFile] : [];
  return spec.resources;
}
