/** A Secret or ConfigMap that a pod reads, and that is absent or lacks a key. */

import { kindOf } from '../../../graph/kind.ts';
import { CONFIG_MAP, SECRET } from '../../../graph/kinds/configuration.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { labelOf } from '../../../model/ref.ts';
import type { FixStep } from '../../../model/report.ts';
import type { Resource } from '../../../model/resource.ts';
import { listAt, textAt } from '../../../model/untrusted.ts';
import { didYouMean } from '../../../model/wording.ts';
import { describeEvent, withReason } from '../../events.ts';
import { type Finding, type Fix, linksTo } from '../../finding.ts';
import { createSourceFix, editFix, kubectlOn } from '../../fixes.ts';
import { nameMeant } from '../../look-ups.ts';
import type { Context } from '../../rule.ts';
import { editedAt } from '../../timestamps.ts';
import { SECRETS_STORE_DRIVER, volumeNamed, volumeNameIn } from './volumes.ts';

/** What the kubelet said, and when it last said so. */
export interface KubeletError {
  text: string;
  last?: number;
}

type SourceKind = typeof SECRET | typeof CONFIG_MAP;

const SECRET_PROVIDER_CLASS = kindOf('secrets-store.csi.x-k8s.io/v1', 'SecretProviderClass');

/** ConfigMaps that a controller puts into every namespace. */
const PUBLISHERS = new Map([
  ['kube-root-ca.crt', 'kube-controller-manager'],
  ['istio-ca-root-cert', 'istiod'],
  ['openshift-service-ca.crt', "OpenShift's controller manager"],
]);

const kindNamed = (word: string): SourceKind => (/^secret/i.test(word) ? SECRET : CONFIG_MAP);

export function keysOf(configMap: Resource<{ data?: object; binaryData?: object }> | undefined): string[] {
  return Object.keys({ ...configMap?.body.data, ...configMap?.body.binaryData });
}

/** The kubelet retries with a growing pause, so its error outlasts the problem. */
function arrived(source: Resource<unknown>): Finding {
  const message = `Waits for the kubelet to notice that ${source.kind} ${source.name} is there now`;
  return { state: 'slow', reason: 'Starting', message, since: editedAt(source) };
}

/**
 * The secrets driver makes a Secret only while a pod mounts the class, and only if it may:
 * https://github.com/kubernetes-sigs/secrets-store-csi-driver/blob/0aad886f70/controllers/secretproviderclasspodstatus_controller.go
 */
function secretsDriverFix(pod: Pod, name: string, context: Context): Fix | undefined {
  const mounted = (pod.body.spec?.volumes ?? [])
    .filter(({ csi }) => csi?.driver === SECRETS_STORE_DRIVER)
    .flatMap(({ csi }) => csi?.volumeAttributes?.secretProviderClass ?? []);
  const maker = context
    .all(SECRET_PROVIDER_CLASS)
    .find(({ body }) => listAt(body, 'spec', 'secretObjects').some((made) => textAt(made, 'secretName') === name));
  if (maker && !mounted.includes(maker.name))
    return editFix(
      `The secrets driver makes it only while a pod mounts ${labelOf(maker)}, so mount that`,
      pod,
      context,
    );
  const enableSync = 'let the secrets driver make Secrets: set syncSecret.enabled=true in its Helm values';
  if (maker) return `${labelOf(maker)} should make it, so ${enableSync}`;
  const [unseen] = mounted.filter((className) => !context.get(SECRET_PROVIDER_CLASS, className));
  return unseen && `If SecretProviderClass/${unseen} should make it, list it in secretObjects, and ${enableSync}`;
}

/** One that is made by hand would be overwritten, or would keep its controller from making the real one. */
function controllerFix(pod: Pod, kind: SourceKind, name: string, context: Context): Fix | undefined {
  const [producer] = context.producersOf(kind, name);
  if (producer)
    return {
      text: `Find out why ${labelOf(producer)} has not made it`,
      command: kubectlOn(context, 'describe', producer),
    };
  if (kind === SECRET) return secretsDriverFix(pod, name, context);
  const publisher = PUBLISHERS.get(name);
  return publisher && `Check that ${publisher} is running: it makes this ConfigMap in each namespace`;
}

function createFix(pod: Pod, kind: SourceKind, name: string, context: Context): FixStep {
  const read = (pod.body.derived?.keysRead ?? []).filter((one) => one.kind === kind.kind && one.name === name);
  const keys = [...new Set(read.flatMap(({ key }) => key ?? []))];
  return createSourceFix({ kind: kind.kind, name, namespace: pod.namespace }, keys, context);
}

function missingObject(pod: Pod, kind: SourceKind, name: string, context: Context): Finding {
  const present = context.get<unknown>(kind, name);
  if (present) return arrived(present);
  const byController = controllerFix(pod, kind, name, context);
  const meant = byController ? undefined : nameMeant(kind, name, context);
  const rename = meant ? [editFix(`If it should read ${meant}, correct the name`, pod, context)] : [];
  const refusal = withReason(context.events(), 'FailedToCreateSecret').at(-1);
  return {
    state: 'blocked',
    reason: kind === SECRET ? 'SecretMissing' : 'ConfigMapMissing',
    diagnosis: byController ? 'NotMadeByController' : undefined,
    message: `${kind.kind} ${name} does not exist${meant ? `; did you mean ${meant}?` : ''}`,
    ...(refusal && { evidence: [describeEvent(refusal)] }),
    fix: byController ?? [...rename, createFix(pod, kind, name, context)],
    links: linksTo(context.producersOf(kind, name), 'explains'),
  };
}

interface MissingKey {
  kind: SourceKind;
  name?: string;
  key: string;
  last?: number;
}

function addKeyFix(pod: Pod, { kind, name, key }: MissingKey, context: Context): Fix {
  if (name === undefined) return editFix(`Add the key ${key} to it, or correct the volume's items`, pod, context);
  const source = context.get<unknown>(kind, name);
  const [producer] = context.producersOf(kind, name);
  if (producer) return editFix(`Add the key ${key}`, producer, context);
  const edit = source && editFix(`Add the key ${key}`, source, context);
  if (edit && (!edit.command || source.metadata.ownerReferences?.length)) return edit;
  // In `kubectl edit`, a Secret's values have to be encoded.
  const patch = JSON.stringify({ [kind === SECRET ? 'stringData' : 'data']: { [key]: 'VALUE' } });
  const target = { apiVersion: 'v1', kind: kind.kind, namespace: pod.namespace, name };
  return { text: `Add the key ${key}`, command: kubectlOn(context, 'patch', target, '--type=merge', '-p', patch) };
}

function missingKey(pod: Pod, missing: MissingKey, context: Context): Finding {
  const { kind, name, key, last } = missing;
  const source = name === undefined ? undefined : context.get(kind, name);
  const keys = keysOf(source);
  // A Secret's keys are never read, so only an edit after the error suggests that the key has come.
  const wasEdited = source !== undefined && (editedAt(source) ?? 0) > (last ?? Infinity);
  if (source && (kind === SECRET ? wasEdited : keys.includes(key))) return arrived(source);
  const holder = name === undefined ? `A mounted ${kind.kind}` : `${kind.kind} ${name}`;
  return {
    state: 'blocked',
    reason: 'KeyMissing',
    message: `${holder} has no key ${key}${didYouMean(key, keys)}`,
    fix: addKeyFix(pod, missing, context),
    links: linksTo(name === undefined ? [] : context.producersOf(kind, name), 'explains'),
  };
}

/** Reads the kubelet's error about a Secret or ConfigMap. That is proof enough, so no access to Secrets is needed. */
export function readReference(pod: Pod, { text, last }: KubeletError, context: Context): Finding | undefined {
  // A CSI driver may say the same of a secret in its own store.
  if (text.includes('rpc error')) return undefined;
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/volume/secret/secret.go
  const [, word, absent] = /\b(secret|configmap)s? "([^"]+)" not found/i.exec(text) ?? [];
  if (word && absent) return missingObject(pod, kindNamed(word), absent, context);
  // https://github.com/kubernetes/kubernetes/blob/df11db1c0f/pkg/kubelet/kubelet_pods.go
  const [, key, holder, name] = /couldn't find key (\S+) in (Secret|ConfigMap) [^/\s]+\/(\S+)/.exec(text) ?? [];
  if (key && holder) return missingKey(pod, { kind: kindNamed(holder), name, key, last }, context);
  const [, mounted, item] = /references non-existent (config|secret) key: ([\w.-]+)/.exec(text) ?? [];
  if (!mounted || !item) return undefined;
  const volume = volumeNamed(pod, volumeNameIn(text));
  const source = volume?.secret?.secretName ?? volume?.configMap?.name;
  return missingKey(pod, { kind: kindNamed(mounted), name: source, key: item, last }, context);
}
