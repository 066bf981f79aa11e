/** Recognises the workloads that Ingresses and routes lead through, and what their flags say they serve and publish. */

import { type Fields, fieldsAt, listAt, textAt, textMapAt, textsAt } from '../../model/untrusted.ts';
import { derived } from '../kind.ts';
import type { Projected } from '../projection.ts';

const CONTROLLER = {
  /** `traefik`, `ingress-nginx`, `nginx-ingress`, `haproxy`, `aws-load-balancer` or `gateway`. */
  program: 'text',
  /** All of its settings are in the pod template. Otherwise an absent field below proves nothing. */
  isFullyKnown: 'flag',
  /** `api` is `ingress`, `crd` or `gateway`. */
  watches: [{ api: 'text', class: 'text', namespaces: ['text'], hasSelector: 'flag' }],
  /** As `namespace/name`: the Service whose address it copies to Ingresses. */
  publishedService: 'text',
  /** It publishes an address that is no Service's. */
  hasOwnAddress: 'flag',
  /** A JSON pointer to the argument that names the published Service, or else to the end of the arguments. */
  publishingArgument: 'text',
  entryPoints: ['text'],
  allowsCrossNamespace: 'flag',
  /** A Traefik that stands in for ingress-nginx. */
  servesNginxIngresses: 'flag',
  /** As `namespace/name`: the one Gateway that these pods were made for. */
  gateway: 'text',
} as const;

export type IngressController = Projected<typeof CONTROLLER>;
type Flags = ReadonlyMap<string, string>;

const PROGRAMS_BY_LABEL = new Map([
  ['traefik', 'traefik'],
  ['rke2-traefik', 'traefik'],
  ['ingress-nginx', 'ingress-nginx'],
  ['rke2-ingress-nginx', 'ingress-nginx'],
  ['nginx-ingress', 'nginx-ingress'],
  ['haproxy-ingress', 'haproxy'],
  ['kubernetes-ingress', 'haproxy'],
  ['aws-load-balancer-controller', 'aws-load-balancer'],
]);

const TRAEFIK_IMAGE = /(?:^|[/-])traefik(?:[:@]|$)/;
const TRAEFIK_FILE = /^\/etc\/traefik\/?$|\/traefik\.(?:toml|ya?ml)$/;
const PUBLISHED_SERVICE = 'providers.kubernetesingress.ingressendpoint.publishedservice';

const wordsOf = (container: unknown): string[] => [...textsAt(container, 'command'), ...textsAt(container, 'args')];

function programOf(container: unknown): string | undefined {
  const image = textAt(container, 'image') ?? '';
  const words = wordsOf(container);
  if (TRAEFIK_IMAGE.test(image) || words.some((word) => /^--providers\.kubernetes/i.test(word))) return 'traefik';
  return image.includes('ingress-nginx/controller') || words.includes('/nginx-ingress-controller')
    ? 'ingress-nginx'
    : undefined;
}

/** `--name=value`, `--name value` and `--name`, by the name in lower case. */
function flagsOf(container: unknown): Map<string, string> {
  const words = wordsOf(container);
  const flags = new Map<string, string>();
  for (const [index, word] of words.entries()) {
    const [, name, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    const next = words[index + 1];
    if (name) flags.set(name.toLowerCase(), value ?? (next === undefined || next.startsWith('-') ? 'true' : next));
  }
  return flags;
}

/** Only what has the form of a name is kept, as an argument may hold anything. */
function nameIn(value: string | undefined, namespace: string): string | undefined {
  const name = value?.replace('$(POD_NAMESPACE)', namespace);
  return name !== undefined && /^[\w./-]{1,320}$/.test(name) ? name : undefined;
}

function namesIn(value: string | undefined, namespace: string): string[] | undefined {
  const names = value?.split(',').map((name) => nameIn(name.trim(), namespace));
  return names?.every((name) => name !== undefined) ? names : undefined;
}

/** Traefik reads one source of settings: a file, or else flags, or else its environment. */
function traefikSettings(container: unknown): { flags: Flags; isFullyKnown: boolean; areArguments: boolean } {
  const given = flagsOf(container);
  const variables = listAt(container, 'env').filter((one) => textAt(one, 'name')?.startsWith('TRAEFIK_'));
  const asFlag = (one: unknown): [string, string] => [
    (textAt(one, 'name') ?? '').slice('TRAEFIK_'.length).toLowerCase().replaceAll('_', '.'),
    textAt(one, 'value') ?? '?',
  ];
  const flags = given.size > 0 ? given : new Map(variables.map(asFlag));
  const hasFile =
    flags.has('configfile') ||
    listAt(container, 'volumeMounts').some((mount) => TRAEFIK_FILE.test(textAt(mount, 'mountPath') ?? ''));
  const hasMore = given.size === 0 && listAt(container, 'envFrom').length > 0;
  const isFullyKnown = !hasFile && !hasMore && [...flags.keys()].some((name) => name.startsWith('providers.'));
  const areArguments = given.size > 0 && textsAt(container, 'args').length > 0;
  return { flags: isFullyKnown ? flags : new Map(), isFullyKnown, areArguments };
}

/** https://github.com/traefik/traefik/blob/fd5a576df2/pkg/provider/kubernetes/ingress/kubernetes.go */
function readTraefik(container: unknown, index: number, namespace: string): IngressController {
  const { flags, isFullyKnown, areArguments } = traefikSettings(container);
  if (!isFullyKnown) return { program: 'traefik' };
  const names = [...flags.keys()];
  const watches = ['ingress', 'crd', 'gateway'].flatMap((api) => {
    const provider = `providers.kubernetes${api}`;
    const isOn = flags.get(provider) !== 'false' && names.some((name) => `${name}.`.startsWith(`${provider}.`));
    const watch = {
      api,
      class: nameIn(flags.get(`${provider}.ingressclass`), namespace),
      namespaces: namesIn(flags.get(`${provider}.namespaces`), namespace),
      hasSelector: flags.has(`${provider}.labelselector`) || undefined,
    };
    return isOn ? watch : [];
  });
  const publishedService = nameIn(flags.get(PUBLISHED_SERVICE), namespace);
  const argument = textsAt(container, 'args').findIndex((word) =>
    word.toLowerCase().startsWith(`--${PUBLISHED_SERVICE}=`),
  );
  const isPatchable = areArguments && (argument >= 0 || !flags.has(PUBLISHED_SERVICE));
  const publishes = names.some((name) => /^providers\.kubernetesingress\.(?:ingressendpoint\.|reportnode)/.test(name));
  return {
    program: 'traefik',
    isFullyKnown,
    watches,
    publishedService,
    hasOwnAddress: (publishes && !publishedService) || undefined,
    publishingArgument: isPatchable
      ? `/spec/template/spec/containers/${index}/args/${argument < 0 ? '-' : argument}`
      : undefined,
    entryPoints: [...new Set(names.flatMap((name) => /^entrypoints\.([\w-]+)\./.exec(name)?.[1] ?? []))],
    allowsCrossNamespace:
      (flags.get('providers.kubernetescrd.allowcrossnamespace') ?? 'false') !== 'false' || undefined,
    servesNginxIngresses: names.some((name) => /^providers\.kubernetesingressnginx/.test(name)) || undefined,
  };
}

/** https://kubernetes.github.io/ingress-nginx/user-guide/cli-arguments/ */
function readIngressNginx(container: unknown, namespace: string): IngressController {
  const flags = flagsOf(container);
  const watch = {
    api: 'ingress',
    class: nameIn(flags.get('controller-class'), namespace),
    namespaces: namesIn(flags.get('watch-namespace'), namespace),
  };
  return {
    program: 'ingress-nginx',
    watches: [watch],
    publishedService: nameIn(flags.get('publish-service'), namespace),
  };
}

/** https://gateway-api.sigs.k8s.io/geps/gep-1762/, and the labels of Envoy Gateway. */
function gatewayOf(labels: Record<string, string>, namespace: string): string | undefined {
  const envoys = labels['gateway.envoyproxy.io/owning-gateway-name'];
  if (envoys) return `${labels['gateway.envoyproxy.io/owning-gateway-namespace']}/${envoys}`;
  const name = labels['gateway.networking.k8s.io/gateway-name'];
  return name && `${namespace}/${name}`;
}

function readController(workload: Fields): IngressController | undefined {
  const template = fieldsAt(workload, 'spec', 'template');
  const labels = textMapAt(template, 'metadata', 'labels');
  const namespace = textAt(workload, 'metadata', 'namespace') ?? 'default';
  const gateway = gatewayOf(labels, namespace);
  if (gateway) return { program: 'gateway', gateway };
  const containers = listAt(template, 'spec', 'containers');
  const index = Math.max(0, containers.findIndex(programOf));
  // A chart gives its other workloads, such as a default backend, the same name.
  const isMain = /controller|^$/.test(labels['app.kubernetes.io/component'] ?? labels.component ?? '');
  const labelled = isMain ? PROGRAMS_BY_LABEL.get(labels['app.kubernetes.io/name'] ?? labels.app ?? '') : undefined;
  const program = programOf(containers[index]) ?? labelled;
  if (program === 'traefik') return readTraefik(containers[index], index, namespace);
  if (program === 'ingress-nginx') return readIngressNginx(containers[index], namespace);
  return program === undefined ? undefined : { program };
}

export const INGRESS_CONTROLLER = derived(CONTROLLER, readController);
