/** Joins what a container's log says to the objects: which variable, Secret or other container. */

import { NODE } from '../../../graph/kinds/cluster.ts';
import { CONFIG_MAP } from '../../../graph/kinds/configuration.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { LONGEST_SEARCH } from '../../../logs/log-line.ts';
import type { LogReading } from '../../../logs/read-log.ts';
import { isConnectionFault, type SignatureCode } from '../../../logs/signatures.ts';
import { didYouMean, listing } from '../../../model/wording.ts';
import { findDestination } from '../../calls/calls.ts';
import { explainServerFault } from '../../calls/server-faults.ts';
import { explainUnreachable } from '../../calls/unreachable.ts';
import type { Explanation } from '../../explanation.ts';
import { editFix } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import type { LoggedFault } from './container-log.ts';
import { type Container, declaredPorts } from './containers.ts';
import { explainDiskFull, explainMissingFile, explainPermission, explainReadOnly } from './file-faults.ts';
import { explainForbidden } from './forbidden.ts';

function explainPortInUse({ pod, container, signature, context }: LoggedFault): Explanation {
  const ports = declaredPorts(pod);
  const own = ports.filter((port) => port.container === container.name);
  const port = Number(signature.port) || (own.length === 1 ? own[0]?.number : undefined);
  const inUse = `${port ? `port ${port}` : 'its port'} is already in use`;
  const others = (pod.body.spec?.containers ?? []).flatMap(({ name = '' }) => (name === container.name ? [] : name));
  const rival = ports.find((one) => one.number === port && one.container !== container.name)?.container;
  const diagnosis = 'PortInUse';
  if (rival)
    return {
      diagnosis,
      why: `${inUse} by container ${rival} of the same pod`,
      fix: editFix(`Give container ${rival} or ${container.name} another port`, pod, context),
    };
  if (pod.body.spec?.hostNetwork) {
    return {
      diagnosis,
      why: `${inUse} on node ${pod.body.spec.nodeName}, whose network it shares`,
      fix: editFix('Use another port, or turn hostNetwork off,', pod, context),
    };
  }
  if (others.length === 0)
    return {
      diagnosis,
      why: `${inUse} within the container`,
      fix: editFix('Give each of its listeners a port of its own', pod, context),
    };
  return {
    diagnosis,
    why: `${inUse}, and it shares its ports with ${listing(others)}`,
    fix: editFix('Give each container of the pod a port of its own', pod, context),
  };
}

function explainLogin({ container, line, signature }: LoggedFault): Explanation {
  const refusal: Explanation = {
    diagnosis: 'LoginRefused',
    why: `the server refuses its login${signature.user ? ` as ${signature.user}` : ''}`,
  };
  // The password is right, or was never asked for.
  const database = /denied for user [^ ]{1,200} to database '([\w-]{1,64})'/.exec(line.text)?.[1];
  if (database) return { ...refusal, fix: `Grant its user access to database ${database}, or correct that name` };
  if (line.text.includes('no pg_hba.conf entry') && !line.text.includes('password authentication failed'))
    return {
      ...refusal,
      fix: "Connect with TLS if the server asks for it, or allow this client in the server's pg_hba.conf",
    };
  const secrets = (container.setup.envSources ?? []).filter(({ kind }) => kind === 'Secret');
  const passwords = secrets.filter(({ variable }) => variable === undefined || /pass|pwd|url|uri|dsn/i.test(variable));
  const places = passwords.map(({ name, key }) => (key ? `key ${key} of Secret ${name}` : `Secret ${name}`));
  const literal = container.setup.variables?.filter((name) => /pass|pwd/i.test(name)) ?? [];
  const where = listing([...new Set(places.length > 0 ? places : literal)]) || 'its settings';
  return {
    ...refusal,
    fix: `Make the user and password in ${where} match those that the server has`,
  };
}

function explainMissingSetting({ pod, container, signature: { setting = '' }, context }: LoggedFault): Explanation {
  const { variables = [], envSources = [] } = container.setup;
  const source = envSources.find(({ variable }) => variable === setting);
  const diagnosis = 'SettingMissing';
  if (source)
    return {
      diagnosis,
      why: `it needs ${setting}, and key ${source.key} of ${source.kind} ${source.name} gives it no value`,
      fix: `Set key ${source.key} in ${source.kind} ${source.name}`,
    };
  if (variables.includes(setting))
    return { diagnosis, why: `it needs a value in ${setting}`, fix: editFix(`Give ${setting} a value`, pod, context) };
  const maps = envSources.flatMap(
    ({ kind, name = '', key }) => (kind === 'ConfigMap' && !key && context.get(CONFIG_MAP, name)) || [],
  );
  const known = [...variables, ...maps.flatMap(({ body }) => Object.keys(body.data ?? {}))];
  return {
    diagnosis,
    why: `it needs the setting ${setting}${didYouMean(setting, known)}`,
    fix: editFix(`Set ${setting} for container ${container.name}`, pod, context),
  };
}

function explainCertificate({ line }: LoggedFault): Explanation {
  const refusal = (why: string, fix: string): Explanation => ({ diagnosis: 'CertificateError', why, fix });
  if (/expired|not yet valid/i.test(line.text))
    return refusal('a TLS certificate has expired or is not valid yet', "Renew the server's certificate");
  if (/valid for|ALTNAME|hostname|SANs|does not match/i.test(line.text))
    return refusal(
      'a TLS certificate is for another name',
      'Call the server by a name in its certificate, or add this name to the certificate',
    );
  if (/unknown authority|self[- ]signed|PKIX|issuer|verify|UnknownIssuer/i.test(line.text))
    return refusal(
      'it does not trust the CA of a TLS certificate',
      "Mount the server's CA certificate into the container, and make the program trust it",
    );
  return refusal('a TLS certificate is refused', 'Check the certificate and key that it is given');
}

export function explainArchitecture({
  pod,
  container,
  context,
}: Pick<LoggedFault, 'pod' | 'container' | 'context'>): Explanation {
  const node = pod.body.spec?.nodeName;
  const architecture = node && context.get(NODE, node)?.metadata.labels?.['kubernetes.io/arch'];
  return {
    diagnosis: 'WrongArchitecture',
    why: `its image is not built for ${architecture ? `${architecture}, ` : ''}the CPU architecture of its node, or its script has no #! line`,
    fix: `Build image ${container.spec.image} for ${architecture ? `linux/${architecture}` : "the node's architecture"}`,
  };
}

function explainServiceLink({ pod, signature: { host = '' }, context }: LoggedFault): Explanation {
  const name = findDestination(host, pod.namespace, context)?.name;
  const variable = name ? `${name.toUpperCase().replaceAll('-', '_')}_PORT` : 'a variable that ends in _PORT';
  return {
    diagnosis: 'ServiceLinkClash',
    why: `it expects a number in ${variable}, which Kubernetes sets to the address of ${name ? `Service ${name}` : 'a Service'}`,
    fix: editFix('Set enableServiceLinks to false', pod, context),
  };
}

const EXPLAINERS: Partial<Record<SignatureCode, (fault: LoggedFault) => Explanation>> = {
  RbacForbidden: explainForbidden,
  TooManyConnections: explainServerFault,
  DatabaseReadOnly: explainServerFault,
  LoginRefused: explainLogin,
  PortInUse: explainPortInUse,
  WrongArchitecture: explainArchitecture,
  ReadOnlyFileSystem: explainReadOnly,
  DiskFull: explainDiskFull,
  CertificateError: explainCertificate,
  PermissionDenied: explainPermission,
  SettingMissing: explainMissingSetting,
  ServiceLinkClash: explainServiceLink,
  HeapExhausted: ({ pod, container, context }) => ({
    diagnosis: 'HeapExhausted',
    why: 'its heap ran out of memory',
    fix: editFix(`Raise the heap size of container ${container.name}, and its memory limit with it,`, pod, context),
  }),
};

/** https://kubernetes.io/docs/tasks/inject-data-application/define-interdependent-environment-variables/ */
function explainUnexpanded(pod: Pod, container: Container, log: LogReading, context: Context): Explanation | undefined {
  const text = (log.known ?? log.telling)?.text.slice(0, LONGEST_SEARCH) ?? '';
  const name = container.setup.unexpanded?.find((variable) => text.includes(`$(${variable})`));
  if (name === undefined) return undefined;
  return {
    diagnosis: 'SettingMissing',
    why: `it was given the text $(${name}), which Kubernetes replaces only if ${name} is set before it`,
    fix: editFix(`Set ${name} in the env of container ${container.name}, above what uses it,`, pod, context),
    confirmed: true,
  };
}

export function explainLog(pod: Pod, container: Container, log: LogReading, context: Context): Explanation | undefined {
  const unexpanded = explainUnexpanded(pod, container, log, context);
  if (unexpanded) return unexpanded;
  const line = log.known;
  if (!line?.signature) return explainMissingFile(pod, container, log, context);
  const fault = { pod, container, log, line, signature: line.signature, context };
  const explain = isConnectionFault(line.signature.code) ? explainUnreachable : EXPLAINERS[line.signature.code];
  const explanation = explain?.(fault);
  return explanation && { ...explanation, confirmed: true };
}
