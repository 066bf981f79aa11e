/** How a container is wired: what it calls, reads, mounts and is probed by. Of its env and arguments no value is kept. */

import { at, type Fields, flagAt, listAt, numberAt, textAt, textsAt } from '../../model/untrusted.ts';
import { type Address, addressesInSetting, addressesInUrls, parseAddress } from '../../objects/addresses.ts';
import { derived } from '../kind.ts';
import type { Projected } from '../projection.ts';

/** `setting` is the variable, flag or key that holds the address. `portSetting` holds the port, if another does. `isOff` says that a switch beside it turns it off. */
export const CALL = { setting: 'text', host: 'text', port: 'number', portSetting: 'text', isOff: 'flag' } as const;

/** A ConfigMap or Secret in its env: all of it, or one `key` as one `variable`. */
const ENV_SOURCE = { kind: 'text', name: 'text', key: 'text', variable: 'text', optional: 'flag' } as const;

const PROBE = {
  kind: 'text',
  /** `httpGet`, `tcpSocket`, `grpc` or `exec`. */
  action: 'text',
  port: 'scalar',
  /** It asks another address than the pod's. */
  hasHost: 'flag',
  path: 'text',
  scheme: 'text',
  delay: 'number',
  period: 'number',
  timeout: 'number',
  failures: 'number',
} as const;

const SETUP = {
  name: 'text',
  calls: [CALL],
  variables: ['text'],
  /** Each `$(NAME)` in its env or args whose variable is not set before it, as far as the spec shows. */
  unexpanded: ['text'],
  envSources: [ENV_SOURCE],
  mounts: [{ volume: 'text', path: 'text', readOnly: 'flag', subPath: 'text', hasItems: 'flag' }],
  probes: [PROBE],
  readOnlyRoot: 'flag',
  user: 'number',
} as const;

export type ContainerSetup = Projected<typeof SETUP>;
export type Call = Projected<typeof CALL>;
export type Probe = Projected<typeof PROBE>;

const stemOf = (name: string): string =>
  name.replace(/[_.-](?:host(?:name)?|addr(?:ess)?|ur[il]|endpoint|server)$/i, '');

/** The addresses in variables or a ConfigMap's keys. DB_HOST takes its port from DB_PORT, and its switch from DB_ENABLED. */
export function callsIn(settings: ReadonlyMap<string, string>): Call[] {
  return [...settings].flatMap(([setting, value]) =>
    addressesInSetting(setting, value).map(({ host, port }) => {
      const beside = (word: string): string | undefined => settings.get(`${stemOf(setting)}_${word}`);
      const switched = beside('ENABLED') ?? settings.get(`ENABLE_${stemOf(setting)}`);
      const isOff = /^(?:false|0|no|off)$/i.test(switched ?? '') || undefined;
      const apart = port === undefined ? Number(beside('PORT')) || undefined : undefined;
      return { setting, host, port: port ?? apart, portSetting: apart ? `${stemOf(setting)}_PORT` : undefined, isOff };
    }),
  );
}

/** As the kubelet does: https://kubernetes.io/docs/tasks/inject-data-application/define-interdependent-environment-variables/ */
function expand(text: string, values: ReadonlyMap<string, string>): string {
  if (!text.includes('$(')) return text;
  return text.replace(/\$\(([\w.-]{1,253})\)/g, (whole, name: string) => {
    const value = values.get(name);
    return value !== undefined && value.length <= 253 ? value : whole;
  });
}

function literalEnv(env: readonly unknown[], namespace: string | undefined): Map<string, string> {
  const values = new Map<string, string>();
  for (const variable of env) {
    const isNamespace = at(variable, 'valueFrom', 'fieldRef', 'fieldPath') === 'metadata.namespace';
    const value = isNamespace ? namespace : textAt(variable, 'value');
    if (value !== undefined) values.set(textAt(variable, 'name') ?? '', expand(value, values));
  }
  return values;
}

function unexpandedIn(container: unknown): string[] | undefined {
  const known = new Set<string | undefined>();
  const unknown = new Set<string>();
  const read = (text = ''): void => {
    if (!text.includes('$(')) return;
    for (const [, name = ''] of text.matchAll(/\$\(([A-Z][A-Z\d_]{1,63})\)/g)) if (!known.has(name)) unknown.add(name);
  };
  for (const variable of listAt(container, 'env')) {
    read(textAt(variable, 'value'));
    known.add(textAt(variable, 'name'));
  }
  for (const word of textsAt(container, 'args')) read(word);
  return unknown.size > 0 ? [...unknown] : undefined;
}

/** A URL in a script has no setting: it may be in a branch that never runs. */
function callsInArguments(container: unknown, env: ReadonlyMap<string, string>): Call[] {
  const words = [...textsAt(container, 'command'), ...textsAt(container, 'args')].map((word) => expand(word, env));
  return words.flatMap((word, index): Call[] => {
    const [, flag = /^--?[\w.-]{2,80}$/.exec(words[index - 1] ?? '')?.[0], value = word] =
      /^(--?[\w.-]{1,80})=(.*)$/s.exec(word) ?? [];
    if (flag === undefined || /\s/.test(value)) return addressesInUrls(word);
    return addressesInSetting(flag, value).map((address: Address) => ({ setting: flag, ...address }));
  });
}

/** `nc -z db 5432`, `nslookup db`, `pg_isready -h db` and `wait-for-it db:5432`. */
const WAIT_COMMANDS = [
  /\bnc (?:-[a-z]{1,4} ?\d{0,3} ){0,4}([a-z][\w.-]{0,252}) (\d{2,5})\b/g,
  /\b(?:nslookup|getent hosts|(?:pg_isready|mysqladmin ping|redis-cli) -h) ([a-z][\w.-]{0,252})(?=[\s;]|$)/g,
  /\bwait-for(?:-it)?(?:\.sh)? ([a-z][\w.-]{0,252}):(\d{2,5})\b/g,
];

export const WAIT_SETTING = 'its command';

/** What an init container waits for. Such a loop often prints nothing. */
function callsInWait(container: unknown, env: ReadonlyMap<string, string>): Call[] {
  if (textAt(container, 'restartPolicy') === 'Always') return [];
  const script = expand(
    [...textsAt(container, 'command'), ...textsAt(container, 'args')].join(' ').slice(0, 4000),
    env,
  );
  return WAIT_COMMANDS.flatMap((pattern) => [...script.matchAll(pattern)]).flatMap(([, host = '', port]) => {
    const address = parseAddress(port ? `${host}:${port}` : host);
    return address ? { setting: WAIT_SETTING, ...address } : [];
  });
}

function envSourcesIn(container: unknown): Projected<typeof ENV_SOURCE>[] {
  const source = (kind: string, holder: unknown, variable?: string): Projected<typeof ENV_SOURCE>[] =>
    holder
      ? [
          {
            kind,
            name: textAt(holder, 'name'),
            key: textAt(holder, 'key'),
            variable,
            optional: flagAt(holder, 'optional'),
          },
        ]
      : [];
  return [
    ...listAt(container, 'envFrom').flatMap((one) => [
      ...source('ConfigMap', at(one, 'configMapRef')),
      ...source('Secret', at(one, 'secretRef')),
    ]),
    ...listAt(container, 'env').flatMap((one) => [
      ...source('ConfigMap', at(one, 'valueFrom', 'configMapKeyRef'), textAt(one, 'name')),
      ...source('Secret', at(one, 'valueFrom', 'secretKeyRef'), textAt(one, 'name')),
    ]),
  ];
}

function probesIn(container: unknown): Probe[] {
  return ['liveness', 'readiness', 'startup'].flatMap((kind) => {
    const probe = at(container, `${kind}Probe`);
    if (!probe) return [];
    const action = ['httpGet', 'tcpSocket', 'grpc', 'exec'].find((name) => at(probe, name));
    const target = at(probe, action ?? '');
    return {
      kind,
      action,
      port: textAt(target, 'port') ?? numberAt(target, 'port')?.toString(),
      hasHost: textAt(target, 'host') !== undefined || undefined,
      // A query may hold a token.
      path: textAt(target, 'path')?.split('?')[0],
      scheme: textAt(target, 'scheme'),
      delay: numberAt(probe, 'initialDelaySeconds'),
      period: numberAt(probe, 'periodSeconds'),
      timeout: numberAt(probe, 'timeoutSeconds'),
      failures: numberAt(probe, 'failureThreshold'),
    };
  });
}

export function readSetup(pod: Fields): ContainerSetup[] {
  const initContainers = listAt(pod, 'spec', 'initContainers');
  const withItems = listAt(pod, 'spec', 'volumes')
    .filter((volume) => at(volume, 'configMap', 'items'))
    .map((volume) => textAt(volume, 'name'));
  return [...initContainers, ...listAt(pod, 'spec', 'containers')].map((container, index) => {
    const isInit = index < initContainers.length;
    const variables = listAt(container, 'env');
    const env = literalEnv(variables, textAt(pod, 'metadata', 'namespace'));
    return {
      name: textAt(container, 'name'),
      calls: [...callsIn(env), ...callsInArguments(container, env), ...(isInit ? callsInWait(container, env) : [])],
      variables: variables.flatMap((variable) => textAt(variable, 'name') ?? []),
      unexpanded: unexpandedIn(container),
      envSources: envSourcesIn(container),
      mounts: listAt(container, 'volumeMounts')
        // Its name differs from pod to pod.
        .filter((mount) => !textAt(mount, 'name')?.startsWith('kube-api-access-'))
        .map((mount) => ({
          volume: textAt(mount, 'name'),
          path: textAt(mount, 'mountPath'),
          readOnly: flagAt(mount, 'readOnly'),
          subPath: textAt(mount, 'subPath') ?? textAt(mount, 'subPathExpr'),
          hasItems: withItems.includes(textAt(mount, 'name')) || undefined,
        })),
      probes: probesIn(container),
      readOnlyRoot: flagAt(container, 'securityContext', 'readOnlyRootFilesystem'),
      user:
        numberAt(container, 'securityContext', 'runAsUser') ?? numberAt(pod, 'spec', 'securityContext', 'runAsUser'),
    };
  });
}

const MOST_SHARED = 256;
const shared = new Map<string, ContainerSetup[]>();

/** The pods of a ReplicaSet come from one template, so they share one result. That keeps a large dump small and quick. */
function sharedSetup(pod: Fields): ContainerSetup[] {
  const [owner] = listAt(pod, 'metadata', 'ownerReferences');
  const hash = textAt(pod, 'metadata', 'labels', 'pod-template-hash');
  const uid = textAt(owner, 'uid');
  if (hash === undefined || uid === undefined || at(pod, 'status', 'phase') !== 'Running') return readSetup(pod);
  const key = `${uid}/${hash}/${listAt(pod, 'spec', 'containers').length}/${listAt(pod, 'spec', 'initContainers').length}`;
  if (shared.size >= MOST_SHARED && !shared.has(key)) shared.clear();
  const setup = shared.get(key) ?? readSetup(pod);
  shared.set(key, setup);
  return setup;
}

export const POD_SETUP = derived([SETUP], sharedSetup);
