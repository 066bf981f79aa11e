import { CONFIG_MAP, SECRET } from '../../../graph/kinds/configuration.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import type { Resource } from '../../../model/resource.ts';
import { didYouMean } from '../../../model/wording.ts';
import { type Finding, linksTo } from '../../finding.ts';
import { editFix, kubectl, kubectlOn } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';

/** What the kubelet said, and when it last said so. */
export interface KubeletError {
  text: string;
  last?: number;
}

const kindNamed = (word: string): typeof SECRET | typeof CONFIG_MAP => (/^secret/i.test(word) ? SECRET : CONFIG_MAP);

function keysOf(configMap: Resource<{ data?: object; binaryData?: object }> | undefined): string[] {
  return Object.keys({ ...configMap?.body.data, ...configMap?.body.binaryData });
}

/** The kubelet retries with a growing pause, so its error outlasts the problem. */
function arrived(source: Resource<unknown>): Finding {
  const message = `Waits for the kubelet to notice that ${source.kind} ${source.name} is there now`;
  return { state: 'slow', reason: 'Starting', message, since: editedAt(source) };
}

function missingObject(pod: Pod, word: string, name: string, context: Context): Finding {
  const kind = kindNamed(word);
  const present = context.get<unknown>(kind, name);
  if (present) return arrived(present);
  const others = context.all<unknown>(kind).map((other) => other.name);
  const create = kind === SECRET ? ['create', 'secret', 'generic'] : ['create', 'configmap'];
  return {
    state: 'blocked',
    reason: kind === SECRET ? 'SecretMissing' : 'ConfigMapMissing',
    message: `${kind.kind} ${name} does not exist${didYouMean(name, others)}`,
    fix: {
      text: `Create ${kind.kind} ${name} with the keys that the pod reads`,
      command: kubectl(context, [...create, name, '--from-literal=KEY=VALUE'], pod.namespace),
    },
    links: linksTo(context.producersOf(kind, name), 'explains'),
  };
}

function missingKey(
  pod: Pod,
  { word, name, key, last }: { word: string; name?: string; key: string; last?: number },
  context: Context,
): Finding {
  const kind = kindNamed(word);
  const source = name === undefined ? undefined : context.get(kind, name);
  const keys = keysOf(source);
  // A Secret's keys are never read, so only an edit after the error suggests that the key has come.
  const wasEdited = source !== undefined && (editedAt(source) ?? 0) > (last ?? Infinity);
  if (source && (kind === SECRET ? wasEdited : keys.includes(key))) return arrived(source);
  const holder = name === undefined ? `A mounted ${kind.kind}` : `${kind.kind} ${name}`;
  const named = name === undefined ? undefined : { apiVersion: 'v1', kind: kind.kind, namespace: pod.namespace, name };
  const fallback = named
    ? { text: `Add the key ${key}`, command: kubectlOn(context, 'edit', named) }
    : editFix(`Add the key ${key} to it, or correct the volume's items`, pod, context);
  return {
    state: 'blocked',
    reason: 'KeyMissing',
    message: `${holder} has no key ${key}${didYouMean(key, keys)}`,
    fix: source ? editFix(`Add the key ${key}`, source, context) : fallback,
    links: linksTo(name === undefined ? [] : context.producersOf(kind, name), 'explains'),
  };
}

/** Reads the kubelet's error about a Secret or ConfigMap. That is proof enough, so no access to Secrets is needed. */
export function readReference(pod: Pod, { text, last }: KubeletError, context: Context): Finding | undefined {
  const [, kind, absent] = /\b(secret|configmap)s? "([^"]+)" not found/i.exec(text) ?? [];
  if (kind && absent) return missingObject(pod, kind, absent, context);
  const [, key, word, name] = /couldn't find key (\S+) in (Secret|ConfigMap) [^/\s]+\/(\S+)/.exec(text) ?? [];
  if (key && word) return missingKey(pod, { word, name, key, last }, context);
  const [, mounted, item] = /references non-existent (config|secret) key: (\S+)/.exec(text) ?? [];
  if (!mounted || !item) return undefined;
  const volumeName = /for volume "([^"]+)"/.exec(text)?.[1];
  const volume = pod.body.spec?.volumes?.find((candidate) => candidate.name === volumeName);
  return missingKey(
    pod,
    { word: mounted, name: volume?.secret?.secretName ?? volume?.configMap?.name, key: item, last },
    context,
  );
}
