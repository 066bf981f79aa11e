/**
 * Holds a Kustomization to a commit, and a HelmRelease to a chart version. The status fields are those of
 * https://github.com/fluxcd/kustomize-controller/blob/main/docs/spec/v1/kustomizations.md and
 * https://github.com/fluxcd/helm-controller/blob/main/api/v2/helmrelease_types.go
 */

import { kindOf } from '../../../graph/kind.ts';
import { groupOf, labelOf, type Ref } from '../../../model/ref.ts';
import type { Resource } from '../../../model/resource.ts';
import { flagAt, listAt, textAt } from '../../../model/untrusted.ts';
import { shellWord } from '../../../model/wording.ts';
import { conditionOf } from '../../conditions.ts';
import { type Finding, linksTo } from '../../finding.ts';
import type { Context } from '../../rule.ts';
import type { Settings } from '../../settings.ts';
import { awaitedAtHand } from './depends-on.ts';
import { chartOf, sourcesOf } from './sources.ts';

const COMMIT = /^[0-9a-f]{7,}$/i;
const VERSION = /^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/;
/** These stop a reconciliation before it records the revision that it is for. */
const EARLY_FAILURES = /^(AccessDenied|ValuesError|RESTClientError|InvalidCELExpression)$/;

export function wantedByFlux({ apiVersion, kind, name }: Ref, { revision }: Settings): string | undefined {
  const namesByType: Record<string, readonly string[] | undefined> = {
    'Kustomization.kustomize.toolkit.fluxcd.io': revision?.kustomizations,
    'HelmRelease.helm.toolkit.fluxcd.io': revision?.helmReleases,
  };
  return namesByType[`${kind}.${groupOf(apiVersion)}`]?.includes(name) ? revision?.wanted : undefined;
}

/** A revision is `main@sha1:DIGEST` or `sha256:DIGEST`, and was `main/DIGEST` before Flux 2.0. */
const digestOf = (revision: string): string => revision.split(/[:/]/).at(-1) ?? '';

/** A branch or a tag such as `latest` moves, so its name shows nothing. */
function isSourceRevision(revision: string, wanted: string): boolean {
  if (COMMIT.test(digestOf(wanted))) return digestOf(revision).startsWith(digestOf(wanted).toLowerCase());
  return VERSION.test(wanted) && revision.replace(/^refs\/tags\//, '').split(/[@/]/)[0] === wanted;
}

/** After a `+`, Flux may add twelve digits of the chart's commit or digest to its version. */
function isChartVersion(version: string, wanted: string): boolean {
  const [own, build = ''] = version.replace(/^v/, '').split('+');
  if (!COMMIT.test(wanted)) return [own, `${own}+${build}`].includes(wanted.replace(/^v/, ''));
  return build.startsWith(wanted.slice(0, 12).toLowerCase());
}

function matches({ kind }: Resource, revision: string | undefined, wanted: string): boolean {
  if (revision === undefined) return false;
  return kind === 'HelmRelease' ? isChartVersion(revision, wanted) : isSourceRevision(revision, wanted);
}

const attemptedBy = ({ body }: Resource): string | undefined => textAt(body, 'status', 'lastAttemptedRevision');

/** A HelmRelease's history has the newest release first. The API v2beta1 had no history. */
function appliedBy({ body }: Resource): string | undefined {
  const [newest] = listAt(body, 'status', 'history');
  if (!newest) return textAt(body, 'status', 'lastAppliedRevision');
  return textAt(newest, 'status') === 'deployed' ? textAt(newest, 'chartVersion') : undefined;
}

export function hasApplied(resource: Resource, wanted: string): boolean {
  const applied = appliedBy(resource);
  const origin = textAt(resource.body, 'status', 'lastAppliedOriginRevision');
  const isLatest = (attemptedBy(resource) ?? applied) === applied;
  return isLatest && [applied, origin].some((revision) => matches(resource, revision, wanted));
}

function sourcesAtHand(resource: Resource, context: Context): Resource[] {
  return sourcesOf(resource).flatMap(
    ({ apiVersion, kind, name, namespace }) => context.get(kindOf(apiVersion, kind), name, namespace) ?? [],
  );
}

/** Until it is applied, only the source says which commit an OCI artifact was built from. */
function hasAttempted(resource: Resource, wanted: string, context: Context): boolean {
  const attempted = attemptedBy(resource);
  const isBuiltFromWanted = ({ body }: Resource): boolean =>
    textAt(body, 'status', 'artifact', 'revision') === attempted &&
    matches(resource, textAt(body, 'status', 'artifact', 'metadata', 'org.opencontainers.image.revision'), wanted);
  return matches(resource, attempted, wanted) || sourcesAtHand(resource, context).some(isBuiltFromWanted);
}

function flux(verb: string, { kind, name, namespace = '' }: Resource, { settings }: Context): string {
  const isSource = kind !== 'Kustomization' && kind !== 'HelmRelease';
  const type = isSource ? ['source', kind.replace(/Repository$|^Helm(?=Chart)/, '')] : [kind];
  const context = settings.context ? ['--context', settings.context] : [];
  const words = ['flux', verb, ...type.map((word) => word.toLowerCase()), name, '-n', namespace, ...context];
  return words.map(shellWord).join(' ');
}

/** A finding, until Flux is at work on the wanted revision. What it says before that is about another one. */
export function readEarlierRevision(resource: Resource, context: Context): Finding | undefined {
  const wanted = wantedByFlux(resource, context.settings);
  if (wanted === undefined || hasApplied(resource, wanted)) return undefined;
  const since = context.settings.runsSince;
  const isAttempted = hasAttempted(resource, wanted, context);
  const suspended = [resource, ...(isAttempted ? [] : sourcesAtHand(resource, context))].find(({ body }) =>
    flagAt(body, 'spec', 'suspend'),
  );
  if (suspended) {
    const message = `Has not applied revision ${wanted}, and ${labelOf(suspended)} is suspended`;
    const fix = { text: 'Resume it', command: flux('resume', suspended, context) };
    return { state: 'slow', reason: 'OutOfSync', message, since, fix };
  }
  if (isAttempted) return undefined;

  const asked = textAt(resource.body, 'spec', 'chart', 'spec', 'version') ?? '';
  if (VERSION.test(asked) && VERSION.test(wanted) && !isChartVersion(wanted, asked)) {
    const message = `Asks for chart version ${asked}, and not for ${wanted}`;
    const fix = 'Check that the change of spec.chart.spec.version is pushed, and that its Kustomization has applied it';
    return { state: 'slow', reason: 'NotObserved', message, since, fix };
  }
  if (EARLY_FAILURES.test(conditionOf(resource.body, 'Ready')?.reason ?? '')) return undefined;
  const present = (attemptedBy(resource) ?? appliedBy(resource) ?? 'none').replace(
    /(?<![0-9a-f])([0-9a-f]{12})[0-9a-f]+$/,
    '$1',
  );
  // A Kustomization that it depends on may fail at an earlier commit, which the wanted one is there to fix.
  const awaited = awaitedAtHand(resource, context).filter(
    (other) => resource.kind === 'HelmRelease' || hasAttempted(other, wanted, context),
  );
  return {
    state: 'slow',
    reason: 'NotObserved',
    message: `Is at revision ${present}, and not at ${wanted}`,
    since,
    fix: {
      text: 'Check that its source has that revision and no later one, and reconcile it',
      command: `${flux('reconcile', resource, context)} --with-source`,
    },
    links: linksTo([...sourcesOf(resource), ...chartOf(resource), ...awaited], 'explains'),
  };
}
