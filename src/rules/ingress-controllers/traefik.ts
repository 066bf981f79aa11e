/** What makes Traefik drop a route, with only a line in its log. It is the same for an Ingress and for Traefik's own kinds. */

import { kindOf } from '../../graph/kind.ts';
import type { Resource } from '../../model/resource.ts';
import { didYouMean, listing } from '../../model/wording.ts';
import type { Finding } from '../finding.ts';
import { editFix } from '../fixes.ts';
import { type Context, EVERYWHERE } from '../rule.ts';
import { editedAt } from '../timestamps.ts';
import type { Controller } from './find.ts';

export const TRAEFIK_GROUPS = ['traefik.io', 'traefik.containo.us'];
export const MIDDLEWARES = 'traefik.ingress.kubernetes.io/router.middlewares';
export const ENTRY_POINTS = 'traefik.ingress.kubernetes.io/router.entrypoints';

const PROVIDER = '@kubernetescrd';
const MIDDLEWARE_KINDS = TRAEFIK_GROUPS.map((group) => kindOf(`${group}/v1alpha1`, 'Middleware'));

/** https://github.com/traefik/traefik/blob/fd5a576df2/pkg/provider/configuration.go (Normalize) */
function referenceTo({ namespace, name }: Resource): string {
  return (
    `${namespace}-${name}`
      .split(/[^a-z0-9]+/i)
      .filter(Boolean)
      .join('-') + PROVIDER
  );
}

export function listIn(annotation: string | undefined): string[] {
  return (annotation ?? '')
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

/** The Middleware that `NAMESPACE-NAME@kubernetescrd` names, or the finding that there is none. */
export function findMiddleware(
  reference: string,
  route: Resource<unknown>,
  context: Context,
): { found?: Resource; absence?: Finding } {
  // Other providers' are no objects. With `safeNaming` the names have another form.
  if ((reference.includes('@') && !reference.endsWith(PROVIDER)) || reference.includes('_')) return {};
  const allIn = (namespace?: string): Resource[] => MIDDLEWARE_KINDS.flatMap((kind) => context.all(kind, namespace));
  const findIn = (namespace?: string): Resource | undefined =>
    MIDDLEWARE_KINDS.map((kind) => {
      const index = (): Map<string, Resource> =>
        new Map(context.all(kind, namespace).map((one) => [referenceTo(one), one]));
      return context.memo(kind, 'by-reference', namespace, index).get(reference);
    }).find((one) => one !== undefined);
  const found = findIn() ?? findIn(EVERYWHERE);
  if (found) return { found };
  const id = reference.replace(PROVIDER, '');
  const own = id.startsWith(`${route.namespace}-`) ? id.slice(`${route.namespace}-`.length) : undefined;
  // Any of its dashes may end the namespace.
  const where = own !== undefined && !own.includes('-') ? route.namespace : EVERYWHERE;
  const isListed = MIDDLEWARE_KINDS.some((kind) => context.isListed(kind, where));
  if (reference.endsWith(PROVIDER) && !isListed) return {};
  const meant = allIn().find(({ name }) => name === id || name === own);
  const hint = meant
    ? `; did you mean ${referenceTo(meant)}?`
    : didYouMean(reference, allIn(EVERYWHERE).map(referenceTo));
  const remedy = meant
    ? `Change ${reference} to ${referenceTo(meant)}`
    : `Create the Middleware, or correct its name, which has the form NAMESPACE-NAME${PROVIDER},`;
  return {
    absence: {
      state: 'blocked',
      reason: 'DependencyMissing',
      message: `Middleware ${meant ? reference : (own ?? reference)} does not exist, so Traefik drops the route${hint}`,
      since: editedAt(route),
      fix: editFix(remedy, route, context),
    },
  };
}

/** A route works if one of its entry points exists. */
export function readEntryPoints(
  wanted: readonly string[],
  route: Resource<unknown>,
  controllers: readonly Controller[],
  context: Context,
): Finding | undefined {
  const isKnown = controllers.length > 0 && controllers.every(({ entryPoints }) => entryPoints?.length);
  const offered = [...new Set(controllers.flatMap(({ entryPoints = [] }) => entryPoints))];
  // Traefik adds the entry point `traefik` by itself.
  const exists = (name: string): boolean => name === 'traefik' || offered.includes(name.toLowerCase());
  if (!isKnown || wanted.length === 0 || wanted.some(exists)) return undefined;
  return {
    state: 'blocked',
    reason: 'EntryPointMissing',
    message: `Traefik has no entry point ${listing(wanted)}, so it drops the route${didYouMean(wanted[0] ?? '', offered)}`,
    since: editedAt(route),
    evidence: [`Its entry points are ${listing(offered, 8)}`],
    fix: editFix('Correct the entry point', route, context),
  };
}
