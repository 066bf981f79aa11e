import type { Command } from 'commander';
import type { RenderFlags } from '../actions/render.ts';
import { withExamples } from '../flags/common.ts';
import { withSource } from '../flags/source.ts';

export function defineRender(program: Command): void {
  const command = program.command('render').description('print the objects that apply would write; needs no cluster');
  withSource(command).option('-n, --namespace <name>', "the release's namespace; by default, default");
  // A script can give render the flags that it gives apply.
  for (const flag of ['--context <name>', '--kubeconfig <file>'])
    command.addOption(command.createOption(flag).hideHelp());
  withExamples(command, [
    ['render ./chart -p replicas=3', 'A chart, with one value changed'],
    ['render app.yaml --local .', 'An Argo CD Application, from this working tree'],
  ]).action(async (source: string, flags: RenderFlags) => {
    const { render } = await import('../actions/render.ts');
    await render(source, flags);
  });
}
