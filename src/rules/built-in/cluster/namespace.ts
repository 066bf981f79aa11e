import { BUILT_IN_KINDS } from '../../../graph/built-in-kinds.ts';
import { guessedType } from '../../../graph/guessed-type.ts';
import { type BodyOf, type Kind, kindOf } from '../../../graph/kind.ts';
import { API_SERVICE, CRD, NAMESPACE } from '../../../graph/kinds/cluster.ts';
import type { Resource } from '../../../model/resource.ts';
import { timeOf } from '../../../model/time.ts';
import { listing } from '../../../model/wording.ts';
import { conditionsOf, describeCondition } from '../../conditions.ts';
import { readDeletion } from '../../deletion.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { kubectl, kubectlOn } from '../../fixes.ts';
import type { Context, Rule } from '../../rule.ts';

type Namespace = Resource<BodyOf<typeof NAMESPACE>>;

/** The kind behind `configmaps.` or `providers.example.io`. */
function kindNamed(resource: string, context: Context): Kind<unknown> | undefined {
  const builtIn = BUILT_IN_KINDS.find((kind) => `${guessedType(kind).plural}.${kind.group}` === resource);
  const spec = builtIn ? undefined : context.get(CRD, resource)?.body.spec;
  return (
    builtIn ?? (spec?.names?.kind ? kindOf(`${spec.group}/${spec.versions?.[0]?.name}`, spec.names.kind) : undefined)
  );
}

/** https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/controller/namespace/deletion/status_condition_utils.go */
function read(namespace: Namespace, context: Context): Finding {
  const since = timeOf(namespace.metadata.deletionTimestamp);
  if (since === undefined && namespace.body.status?.phase !== 'Terminating') {
    return { state: 'working', reason: 'Ready', message: 'Is active' };
  }
  const obstacles = conditionsOf(namespace.body).filter(({ holds }) => holds);
  const evidence = obstacles.map(describeCondition);
  const discovery = obstacles.find(({ type }) => type === 'NamespaceDeletionDiscoveryFailure');
  if (discovery) {
    const apis = [...new Set(discovery.message?.match(/(?<![\w.-])[\w.-]+\/v\d\w*(?=:|,|$)/g))];
    const services = apis.flatMap((api) => context.get(API_SERVICE, api.split('/').reverse().join('.')) ?? []);
    return {
      state: 'struggling',
      reason: 'NamespaceStuck',
      message: `Cannot be deleted while the API ${listing(apis)} does not answer`,
      since: discovery.since ?? since,
      evidence,
      fix: {
        text: 'Fix or delete the APIService that is not available',
        command: kubectl(context, ['get', 'apiservices']),
      },
      links: linksTo(services, 'explains'),
    };
  }
  if (obstacles.length === 0) return readDeletion(namespace, context);
  const remaining = obstacles.flatMap(
    ({ message = '' }) => message.match(/(?<![\w.-])[\w.-]+(?= has \d+ resource)/g) ?? [],
  );
  const kinds = remaining.flatMap((resource) => kindNamed(resource, context) ?? []);
  const held = kinds
    .flatMap((kind) => context.all(kind, namespace.name))
    .filter(({ metadata }) => metadata.deletionTimestamp);
  return {
    state: 'waiting',
    reason: 'Terminating',
    message: 'Is being deleted, and still holds objects',
    since,
    evidence,
    fix: { text: 'See which objects and finalizers remain', command: kubectlOn(context, 'describe', namespace) },
    links: linksTo(held, 'explains'),
  };
}

export const namespaceRule: Rule<Namespace['body']> = {
  name: 'namespace',
  kinds: [NAMESPACE],
  read,
  readsDeletion: true,
};
