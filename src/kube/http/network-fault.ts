import { messageOf } from '../../model/errors.ts';
import { textAt } from '../../model/untrusted.ts';
import { brief } from '../../model/wording.ts';
import type { Endpoint } from '../config/endpoint.ts';
import { ConnectionError, type ConnectionFault } from '../errors.ts';

const CLUSTER: Required<Endpoint>['peer'] = {
  name: 'the cluster',
  nameAdvice: 'check server, or set tls-server-name',
  trustAdvice: "check the kubeconfig's certificate-authority",
};

const KNOWN: [code: RegExp, fault: ConnectionFault, problem: string, advice?: 'nameAdvice' | 'trustAdvice'][] = [
  [/^ECONNREFUSED$/, 'refused', 'the connection was refused'],
  [/^EAI_AGAIN$/, 'refused', 'its name could not be looked up'],
  [/^E(HOST|NET)UNREACH$/, 'refused', 'there is no route to it'],
  [/^ENOTFOUND$/, 'unreachable', 'its name does not resolve'],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/, 'unreachable', "its certificate is out of date, or this machine's clock is"],
  [/ALTNAME_INVALID/, 'unreachable', 'its certificate is for another name', 'nameAdvice'],
  [
    /SELF_SIGNED|^UNABLE_TO_(VERIFY|GET_ISSUER)|^CERT_SIGNATURE/,
    'unreachable',
    'its certificate is not signed by an authority that we trust',
    'trustAdvice',
  ],
  [/ALERT_.*(CERTIFICATE|UNKNOWN_CA)/, 'unreachable', 'it turned down the client certificate'],
  [/^EPROTO$|WRONG_VERSION_NUMBER/, 'unreachable', 'the TLS handshake failed; is that the right port?'],
  [/^(ECONNRESET|EPIPE)$/, 'broken', 'the connection was cut'],
  [/^Z_/, 'broken', 'its answer was cut short'],
];

export function connectionError(endpoint: Endpoint, fault: ConnectionFault, problem: string): ConnectionError {
  const lead = fault === 'broken' || fault === 'stalled' ? 'Lost touch with' : 'Cannot reach';
  const via = endpoint.proxy ? ` through the proxy ${endpoint.proxy.host}` : '';
  return new ConnectionError(
    fault,
    `${lead} ${(endpoint.peer ?? CLUSTER).name} at ${endpoint.server}${via}: ${problem}`,
  );
}

/** Puts an error of Node's into plain words. `connected` says whether the request may have been sent. */
export function networkFault(endpoint: Endpoint, error: unknown, connected: boolean): ConnectionError {
  const code = textAt(error, 'code') ?? '';
  const [, fault = 'broken', problem = brief(messageOf(error)), advice] =
    KNOWN.find(([pattern]) => pattern.test(code)) ?? [];
  if (advice) return connectionError(endpoint, fault, `${problem}; ${(endpoint.peer ?? CLUSTER)[advice]}`);
  if (fault === 'unreachable') return connectionError(endpoint, fault, problem);
  return connectionError(endpoint, connected ? 'broken' : 'refused', problem);
}
