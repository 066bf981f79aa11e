import { InputError } from '../../model/errors.ts';
import { textAt } from '../../model/untrusted.ts';
import { listing } from '../../model/wording.ts';
import { DeployError } from '../../plan/errors.ts';
import { type ChildTask, type Plan, type Rendering, tasksOf } from '../../plan/plan.ts';
import { manifestsOf } from '../../plan/plan-contents.ts';
import type { CompileContext } from '../../plan/source.ts';
import { contentDigest } from './bundle.ts';
import { parseChildSpec } from './child.ts';
import { namespacePhases } from './namespace.ts';
import { type Package, parsePackage } from './package.ts';
import type { Values } from './parameters.ts';
import { compilePlan, refuseHugePlans } from './plans.ts';
import { removalOf } from './removed-apis.ts';
import { resolveValues, valuesSetBy } from './resolve-values.ts';
import { type SelectedPlan, selectPlan } from './select-plan.ts';
import { parseState, STATE_FORMAT, type State } from './state.ts';
import type { Compilation } from './tasks.ts';
import { compareVersions } from './versions.ts';

export interface Request {
  given: Values;
  pipeImage?: string | undefined;
  /** A child's parent gives all of its values each time, so one that is left out goes back to its default. */
  isChild?: boolean;
}

function decide(kudo: Package, request: Request, before: State | undefined): { state: State; selection: SelectedPlan } {
  try {
    const remembered = before && request.isChild ? { ...before, set: [] } : before;
    const state: State = {
      format: STATE_FORMAT,
      operatorVersion: kudo.operator.operatorVersion,
      content: contentDigest(kudo.bundle),
      ...resolveValues(kudo.parameters, request.given, remembered),
      pipeImage: request.pipeImage ?? before?.pipeImage,
    };
    return { state, selection: selectPlan(kudo, state, before, request.isChild) };
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${kudo.bundle.path}: ${error.message}`) : error;
  }
}

export async function compilePackage(kudo: Package, request: Request, context: CompileContext): Promise<Rendering> {
  const { release, client, signal, warn } = context;
  const before = parseState(context.previous);
  const attempt = request.isChild ? undefined : parseState(await context.readAttempt?.());
  const given = { ...valuesSetBy(attempt, before), ...request.given };
  const pipeImage = request.pipeImage ?? attempt?.pipeImage;
  const { state, selection } = decide(kudo, { ...request, given, pipeImage }, before);
  const [served] = await Promise.all([client?.discover({ signal }), refuseOldCluster(kudo, context)]);
  const instance = { ...kudo, ...release, values: state.values, pipeImage: state.pipeImage, rendered: { size: 0 } };
  refuseHugePlans(instance);

  const { cleanup, deploy, ...others } = compileAll(selection.plan, { instance, served, warn });
  if (deploy === undefined) throw new InputError(`${kudo.bundle.path}: a package needs a plan named deploy`);
  deploy.phases.unshift(...(await namespacePhases(instance, context)));
  const plans: Rendering['plans'] = { deploy, ...others };
  const tasks = tasksOf(plans[selection.plan] ?? deploy);
  for (const manifest of tasks.flatMap(manifestsOf)) {
    const removal = removalOf(manifest);
    if (removal && !served?.byApiVersion(manifest)) warn(removal);
  }
  for (const task of tasks) if (task.kind === 'child') await checkChild(task, context);
  const failure = tasks.find((task) => task.kind === 'fail');
  if (failure && selection.triggeredBy.length > 0) {
    const change = `a change of ${listing(selection.triggeredBy)} triggers plan ${selection.plan}`;
    throw new DeployError(`${kudo.bundle.path}: ${change}. ${failure.message}`);
  }
  return { plans, start: selection.plan, beforeDelete: cleanup, version: state.operatorVersion, state };
}

/** So that a fault in a child is found before its parent writes anything. */
async function checkChild(task: ChildTask, { release }: CompileContext): Promise<void> {
  const { bundle, given } = parseChildSpec(task);
  const context = { release: { ...release, name: task.name }, event: 'install' as const, warn: (): void => undefined };
  await compilePackage(parsePackage(bundle), { given }, context);
}

/** KUDO renders a plan only when it runs, so a fault in one that is not needed now waits for that moment. */
function compileAll(start: string, compilation: Compilation): Record<string, Plan> {
  const entries = Object.entries(compilation.instance.operator.plans).map(([name, plan]): [string, Plan] => {
    if (name === start) return [name, compilePlan(name, plan, compilation)];
    try {
      return [name, compilePlan(name, plan, { ...compilation, warn: () => undefined })];
    } catch (error) {
      if (!(error instanceof InputError) || name === 'deploy') throw error;
      compilation.warn(`Plan ${name} will fail if it is run: ${error.message}`);
      const steps = [{ name, tasks: [{ kind: 'fail' as const, message: error.message }] }];
      return [name, { strategy: 'serial', phases: [{ name, strategy: 'serial', steps }] }];
    }
  });
  return Object.fromEntries(entries);
}

async function refuseOldCluster({ operator, bundle }: Package, { client, signal }: CompileContext): Promise<void> {
  const needed = /\d+\.\d+/.exec(operator.kubernetesVersion ?? '')?.[0];
  if (client === undefined || needed === undefined) return;
  const { body } = await client.request({ path: '/version', signal });
  const running = /\d+\.\d+/.exec(textAt(body, 'gitVersion') ?? '')?.[0] ?? needed;
  if ((compareVersions(running, needed) ?? 0) >= 0) return;
  throw new DeployError(`${bundle.path} needs Kubernetes ${needed} or later, but the cluster runs ${running}`);
}
