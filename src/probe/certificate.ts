import { X509Certificate } from 'node:crypto';
import type { CertificateFact } from '../graph/facts.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { getObject } from '../kube/objects.ts';
import { textAt } from '../model/untrusted.ts';
import { SECRETS } from '../objects/core-types.ts';
import type { CertificateRequest } from '../rules/rule.ts';

export type CertificateAnswer = Omit<CertificateFact, 'fact' | 'subject' | 'version'>;

/** The dates and DNS names of the first certificate in `tls.crt`, which is the server's own. Nothing else is kept. */
export function readCertificate(secret: unknown): CertificateAnswer {
  const encoded = textAt(secret, 'data', 'tls.crt');
  // cert-manager and others create the Secret before they fill it.
  if (encoded === undefined) return { outcome: 'absent' };
  try {
    const { validFrom, validTo, subjectAltName = '' } = new X509Certificate(Buffer.from(encoded, 'base64'));
    const names = subjectAltName.split(', ').flatMap((name) => /^DNS:([\w*.-]+)$/.exec(name)?.[1] ?? []);
    return { outcome: 'read', notBefore: Date.parse(validFrom), notAfter: Date.parse(validTo), names };
  } catch {
    return { outcome: 'damaged' };
  }
}

export async function probeCertificate(
  client: KubeClient,
  { namespace, name }: CertificateRequest,
  signal: AbortSignal,
): Promise<CertificateAnswer> {
  try {
    return readCertificate(await getObject(client, SECRETS, { namespace, name }, { signal }));
  } catch (error) {
    signal.throwIfAborted();
    return { outcome: hasCode(error, 403) ? 'forbidden' : 'unread' };
  }
}
