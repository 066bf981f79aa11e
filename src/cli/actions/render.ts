import { openSource, resolverFor } from '../../sources/open-source.ts';
import { renderedObjects } from '../../sources/rendered-objects.ts';
import { dumpYaml } from '../../syntax/yaml.ts';
import { type SourceFlags, sourceOptionsOf } from '../flags/source.ts';
import { print, warn } from '../terminal/output.ts';

export interface RenderFlags extends SourceFlags {
  namespace?: string;
}

export async function render(path: string, flags: RenderFlags): Promise<void> {
  const options = sourceOptionsOf(flags, { warn });
  const source = await openSource(path, options);
  const target = { name: flags.name ?? source.name, namespace: flags.namespace ?? 'default' };
  const objects = await renderedObjects(source, target, { resolver: resolverFor(options), warn });
  if (objects.length === 0) warn(`${path} has no objects to deploy`);
  await print(objects.map((object) => `---\n${dumpYaml(object)}`));
}
