import { InputError } from '../../model/errors.ts';
import { didYouMean } from '../../model/wording.ts';
import type { ChildTask, Rendering } from '../../plan/plan.ts';
import type { Source } from '../../plan/source.ts';
import { digestOf } from '../digest.ts';
import { releaseNameFrom } from '../identity.ts';
import { refuseSetFlags, type SourceOptions } from '../options.ts';
import { noteIfBlank, type SkipListener } from '../skipped.ts';
import { contentDigest, readBundle } from './bundle.ts';
import { parseChildSpec } from './child.ts';
import { compilePackage, type Request } from './compile.ts';
import { type Package, parsePackage } from './package.ts';
import type { PackageFolder } from './package-folder.ts';
import { readParameterFiles } from './parameter-files.ts';

export async function openPackage(place: PackageFolder, options: SourceOptions): Promise<Source> {
  refuseSetFlags(options, 'this is a KUDO package. Use -p');
  const kudo = parsePackage(await readBundle(place));
  const typed = Object.fromEntries(options.parameters ?? []);
  const [misspelt] = undeclared(kudo, typed);
  if (misspelt !== undefined) throw new InputError(misspelt);
  const given = { ...(await readParameterFiles(options.valueFiles ?? [])), ...typed };
  return createSource(kudo, { given, pipeImage: options.pipeImage }, options);
}

export function openChildPackage(task: ChildTask, listener: SkipListener): Source {
  const { bundle, given, pipeImage } = parseChildSpec(task);
  return { ...createSource(parsePackage(bundle), { given, pipeImage, isChild: true }, listener), name: task.name };
}

function undeclared({ parameters, bundle }: Package, given: Request['given']): string[] {
  const names = parameters.map(({ name }) => name);
  const unknown = Object.keys(given).filter((name) => !names.includes(name));
  return unknown.map((name) => `${bundle.path} has no parameter ${name}${didYouMean(name, names)}`);
}

function createSource(kudo: Package, request: Request, listener: SkipListener): Source {
  for (const [file, text] of Object.entries(kudo.bundle.templates)) noteIfBlank(listener, `templates/${file}`, text);
  const { name } = kudo.operator;
  const given = kudo.parameters.map((parameter) => request.given[parameter.name]);
  return {
    kind: 'kudo',
    identity: `KUDO package ${name}`,
    name: releaseNameFrom(`${name}-instance`),
    digest: digestOf(contentDigest(kudo.bundle), given, request.pipeImage),
    compile(context): Promise<Rendering> {
      // KUDO ignores them, and a file may serve several versions of a package.
      for (const message of undeclared(kudo, request.given)) context.warn(message);
      return compilePackage(kudo, request, context);
    },
  };
}
