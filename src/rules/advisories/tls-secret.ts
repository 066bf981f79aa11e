import type { BodyOf } from '../../graph/kind.ts';
import { SECRET } from '../../graph/kinds/configuration.ts';
import type { INGRESS } from '../../graph/kinds/network.ts';
import type { Resource } from '../../model/resource.ts';
import type { Advisory } from '../finding.ts';
import { editFix, kubectl } from '../fixes.ts';
import { nameMeant } from '../look-ups.ts';
import type { Context } from '../rule.ts';

type Ingress = Resource<BodyOf<typeof INGRESS>>;

/** Istio reads the Secret in its gateway's namespace, and AWS's controller reads none. */
const LOOKS_ELSEWHERE = /istio|\balb\b/;
const MADE_OR_ELSEWHERE = /^cert-manager\.io\/|^kubernetes\.io\/tls-acme$|^projectcontour\.io\/tls-cert-namespace$/;

export function findMissingTlsSecrets(ingress: Ingress, context: Context): Advisory[] {
  const { tls = [], ingressClassName } = ingress.body.spec ?? {};
  const annotations = ingress.metadata.annotations ?? {};
  if (LOOKS_ELSEWHERE.test(ingressClassName ?? annotations['kubernetes.io/ingress.class'] ?? '')) return [];
  if (Object.keys(annotations).some((key) => MADE_OR_ELSEWHERE.test(key))) return [];
  const isAbsent = (name: string): boolean =>
    !name.includes('/') &&
    !context.get(SECRET, name) &&
    context.isListed(SECRET) &&
    context.producersOf(SECRET, name).length === 0;
  return [...new Set(tls.flatMap(({ secretName }) => secretName || []))].filter(isAbsent).map((name) => {
    const meant = nameMeant(SECRET, name, context);
    const create = kubectl(
      context,
      ['create', 'secret', 'tls', name, '--cert=tls.crt', '--key=tls.key'],
      ingress.namespace,
    );
    return {
      reason: 'TlsSecretMissing',
      message: `Its TLS Secret ${name} does not exist, so clients get the controller's default certificate, or none${meant ? `; did you mean ${meant}?` : ''}`,
      fix: meant
        ? editFix(`Change secretName to ${meant}`, ingress, context)
        : { text: 'Create it from the files of the certificate and its key', command: create },
    };
  });
}
