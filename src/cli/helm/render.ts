/** What a Helm command would deploy. Helm renders it with the same arguments, so reused values and post-renderers count. */

import { listAt, textAt } from '../../model/untrusted.ts';
import type { Rendering } from '../../plan/plan.ts';
import type { Source } from '../../plan/source.ts';
import { digestOf } from '../../sources/digest.ts';
import { capabilityFlags, fetchCapabilities } from '../../sources/helm/capabilities.ts';
import { parseOutput } from '../../sources/manifest.ts';
import { orderObjects } from '../../sources/order/order-objects.ts';
import { ProgramError } from '../../sources/program.ts';
import { type HelmFlag, isOn, wordsOf } from './arguments.ts';
import { askHelm, type HelmRelease } from './release.ts';

export interface HelmCommand {
  release: HelmRelease;
  verb: 'upgrade' | 'install';
  chart: string;
  helmFlags: HelmFlag[];
}

/** The flags that choose a chart or change what it renders. */
const FOR_TEMPLATE =
  /^(values|set.*|version|devel|repo|username|password|pass-credentials|.*-file|plain-http|insecure-skip-tls-verify|dependency-update|enable-dns|no-hooks|post-renderer.*|skip-schema-validation)$/;

async function dryRun({ release, verb, chart, helmFlags }: HelmCommand): Promise<string> {
  const flags = wordsOf(helmFlags.filter(({ name }) => name !== 'hide-secret'));
  const output = await askHelm(release, [
    verb,
    ...flags,
    '--dry-run=server',
    '--output=json',
    '--',
    release.name,
    chart,
  ]);
  // Notices of downloads come before it.
  const planned: unknown = JSON.parse(output.slice(output.search(/^\{/m)));
  const hooks = isOn(helmFlags, 'no-hooks') ? [] : listAt(planned, 'hooks');
  return [planned, ...hooks].map((part) => textAt(part, 'manifest') ?? '').join('\n---\n');
}

/** A dry run installs no CRD from crds/, and then fails on the chart's resources of those kinds. */
async function templateWithCrds({ release, chart, helmFlags }: HelmCommand): Promise<string> {
  const flags = [
    ...wordsOf(helmFlags.filter(({ name }) => FOR_TEMPLATE.test(name))),
    ...capabilityFlags(await fetchCapabilities(release.client, release.signal)),
    ...(isOn(helmFlags, 'skip-crds') ? [] : ['--include-crds']),
  ];
  const output = await askHelm(release, ['template', ...flags, '--', release.name, chart]);
  return output.slice(Math.max(0, output.search(/^---/m)));
}

/** Fails with a ProgramError where Helm does. */
export async function renderAsHelm(command: HelmCommand, event: HelmCommand['verb']): Promise<Source> {
  const text = await dryRun(command).catch((error: unknown) => {
    const lacksKinds = error instanceof ProgramError && error.message.includes('no matches for kind');
    if (lacksKinds && event === 'install') return templateWithCrds(command);
    throw error;
  });
  const manifests = parseOutput(text, "Helm's output");
  const objects = manifests.map((manifest) => ({ manifest }));
  return {
    kind: 'helm',
    identity: `Helm release ${command.release.name}`,
    name: command.release.name,
    digest: digestOf(manifests),
    compile: (context): Promise<Rendering> => orderObjects(objects, context, { dialect: 'helm' }),
  };
}
