/** Joins a log's error about a file to the volume that holds it: read-only, full, not permitted, or missing. */

import { CONFIG_MAP } from '../../../graph/kinds/configuration.ts';
import type { Pod } from '../../../graph/kinds/pods.ts';
import { LONGEST_SEARCH } from '../../../logs/log-line.ts';
import type { LogReading } from '../../../logs/read-log.ts';
import { pathIn } from '../../../logs/signatures.ts';
import { didYouMean, listing } from '../../../model/wording.ts';
import type { Explanation } from '../../explanation.ts';
import { editFix, kubectl } from '../../fixes.ts';
import type { Context } from '../../rule.ts';
import type { LoggedFault } from './container-log.ts';
import type { Container } from './containers.ts';
import { keysOf } from './references.ts';

export type Mount = NonNullable<Container['setup']['mounts']>[number];

/** The mount that holds a path. A relative path is most likely in the container's only data volume. */
export function findMount(
  { pod, container }: Pick<LoggedFault, 'pod' | 'container'>,
  path: string | undefined,
): Mount | undefined {
  const mounts = container.setup.mounts ?? [];
  if (path === undefined) {
    const isData = ({ volume, readOnly }: Mount): boolean => {
      const source = pod.body.spec?.volumes?.find(({ name }) => name === volume);
      return !readOnly && !source?.configMap && !source?.secret;
    };
    const onPvc = mounts.filter((mount) => pvcOf(pod, mount) !== undefined);
    const data = onPvc.length > 0 ? onPvc : mounts.filter(isData);
    return data.length === 1 ? data[0] : undefined;
  }
  const holders = mounts.filter((mount) => `${path}/`.startsWith(`${mount.path?.replace(/\/$/, '')}/`));
  return holders.sort((a, b) => (b.path?.length ?? 0) - (a.path?.length ?? 0))[0];
}

function pvcOf(pod: Pod, { volume }: Mount): string | undefined {
  return pod.body.spec?.volumes?.find(({ name }) => name === volume)?.persistentVolumeClaim?.claimName;
}

/** An emptyDir here would hide the image's own files. */
const IMAGE_FOLDER =
  /^\/(?:(?:app|code|srv|opt|src|workspace|home|var|var\/lib|var\/www(?:\/html)?|opt\/[^/]+)?$|(?:etc|usr|bin|lib)(?:\/|$))/;
/** An emptyDir here would lose data at each restart. */
const DATA_FOLDER = /^\/var\/lib\/(?!nginx)|\/(?:data|db|uploads|storage)(?:\/|$)/;

/** How to give a path that is in no volume a place that can be written. */
function makeWritable(path: string | undefined): string {
  if (path === undefined) return 'Mount an emptyDir at the folder that it writes to';
  const parent = /^\/tmp\b|^.+(?=\/)/.exec(path)?.[0] ?? path;
  const isFile = /[^/]\.\w{1,8}$/.test(path);
  const folder = IMAGE_FOLDER.test(parent) && !isFile ? path : parent;
  if (IMAGE_FOLDER.test(folder) || (isFile && folder === path))
    return `Make it write ${path} to another folder, and mount a volume there,`;
  return DATA_FOLDER.test(folder) && !folder.startsWith('/tmp')
    ? `Mount a PVC at ${folder}`
    : `Mount an emptyDir at ${folder}`;
}

export function explainReadOnly(fault: LoggedFault): Explanation {
  const { pod, container, signature, context } = fault;
  const writes = `it cannot write ${signature.path ?? 'a file'}`;
  const diagnosis = 'ReadOnlyFileSystem';
  const mount =
    signature.path === undefined && container.setup.readOnlyRoot ? undefined : findMount(fault, fault.signature.path);
  if (mount) {
    const source = pod.body.spec?.volumes?.find(({ name }) => name === mount.volume);
    const why = `${writes}, as volume ${mount.volume} at ${mount.path} is read-only`;
    if (source?.configMap || source?.secret)
      return {
        diagnosis,
        why,
        fix: editFix(
          'A ConfigMap or Secret is always read-only: copy it into an emptyDir with an init container',
          pod,
          context,
        ),
      };
    if (mount.readOnly)
      return { diagnosis, why, fix: editFix(`Remove readOnly from the mount at ${mount.path}`, pod, context) };
    return {
      diagnosis,
      why,
      fix: `Check volume ${mount.volume} and its disk: the kernel makes a file system read-only after an I/O error`,
    };
  }
  const why = `${writes}, as ${container.setup.readOnlyRoot ? 'readOnlyRootFilesystem forbids it' : 'the file system is read-only'}`;
  return { diagnosis, why, fix: editFix(makeWritable(signature.path), pod, context) };
}

export function explainDiskFull(fault: LoggedFault): Explanation {
  const { pod, line, context } = fault;
  if (/shared memory|\/dev\/shm/.test(line.text))
    return {
      diagnosis: 'DiskFull',
      why: 'its shared memory, /dev/shm, is full',
      fix: editFix('Mount a larger emptyDir with medium Memory at /dev/shm', pod, context),
    };
  const mount = findMount(fault, fault.signature.path);
  const pvc = mount && pvcOf(pod, mount);
  if (pvc === undefined) {
    const fix = mount
      ? editFix(`Give volume ${mount.volume} more room`, pod, context)
      : `Free disk space on node ${pod.body.spec?.nodeName}, or write to a volume`;
    return { diagnosis: 'DiskFull', why: `${mount ? `volume ${mount.volume}` : 'its disk'} is full`, fix };
  }
  const fix = {
    text: `Raise spec.resources.requests.storage of PVC ${pvc}`,
    command: kubectl(context, ['edit', `pvc/${pvc}`], pod.namespace),
  };
  return { diagnosis: 'DiskFull', why: `PVC ${pvc}, at ${mount?.path}, is full`, fix };
}

export function explainNotExecutable(
  subject: Pick<LoggedFault, 'pod' | 'container' | 'context'>,
  path: string,
): Explanation {
  const { pod, context } = subject;
  const mount = findMount(subject, path);
  const source = pod.body.spec?.volumes?.find(({ name }) => name === mount?.volume);
  const fix =
    (source?.configMap ?? source?.secret)
      ? editFix(`Set defaultMode 0555 on volume ${mount?.volume}`, pod, context)
      : `Make ${path} executable (chmod +x)`;
  return { diagnosis: 'PermissionDenied', why: `its user may not run ${path}`, fix };
}

export function explainPermission(fault: LoggedFault): Explanation {
  const { pod, container, line, signature, context } = fault;
  const diagnosis = 'PermissionDenied';
  const { user } = container.setup;
  const who = user === undefined ? 'its user' : `user ${user}`;
  if (/\b(?:bind|listen)\b|(?:Socket|Bind)Exception/i.test(line.text)) {
    return {
      diagnosis,
      why: `${who} has no permission to listen on a port below 1024`,
      fix: editFix('Listen on a port above 1024, or add the capability NET_BIND_SERVICE,', pod, context),
    };
  }
  if (
    /operation not permitted/i.test(line.text) &&
    /^exec |switching to|setuid|setgid|setgroups|capset/.test(line.text)
  ) {
    const remedy = `Give container ${container.name} the capabilities that its image needs, or run it as the image's own user,`;
    return {
      diagnosis,
      why: 'its securityContext forbids what it does at its start',
      fix: editFix(remedy, pod, context),
    };
  }
  const mount = findMount(fault, fault.signature.path);
  const source = pod.body.spec?.volumes?.find(({ name }) => name === mount?.volume);
  const isConfiguration = Boolean(source?.configMap ?? source?.secret);
  const { state, lastState } = container.status;
  if (signature.path && (state?.terminated ?? lastState?.terminated)?.exitCode === 126)
    return explainNotExecutable(fault, signature.path);
  if (!mount) {
    const fix = editFix(
      `Run container ${container.name} as the user that the image expects, or let ${who} own ${signature.path ?? 'that file'},`,
      pod,
      context,
    );
    return { diagnosis, why: `${who} has no permission for ${signature.path ?? 'a file that it needs'}`, fix };
  }
  const group = pod.body.spec?.securityContext?.fsGroup;
  const withGroup = isConfiguration
    ? `Set defaultMode 0440 on volume ${mount.volume}`
    : `fsGroup ${group} has no effect on this volume: change the owner of ${mount.path} with an init container`;
  const remedy =
    group === undefined
      ? `Set securityContext.fsGroup${user ? ` to ${user}` : ''}, so that ${who} may use the volume,`
      : withGroup;
  return {
    diagnosis,
    why: `${who} has no permission for volume ${mount.volume} at ${mount.path}`,
    fix: editFix(remedy, pod, context),
  };
}

const NO_SUCH_FILE = /no such file|\bENOENT\b|FileNotFound|NoSuchFile/i;

/** Programs often look for files that need not be there. So this counts only as the last word, about a file that Kubernetes supplies. */
export function explainMissingFile(
  pod: Pod,
  container: Container,
  { telling }: LogReading,
  context: Context,
): Explanation | undefined {
  const text = telling?.text.slice(0, LONGEST_SEARCH) ?? '';
  const path = NO_SUCH_FILE.test(text) ? pathIn(text) : undefined;
  if (path?.includes('/secrets/kubernetes.io/serviceaccount/'))
    return {
      diagnosis: 'FileMissing',
      why: 'it needs the token of its ServiceAccount, which is not mounted',
      fix: editFix('Set automountServiceAccountToken to true', pod, context),
      confirmed: true,
    };
  const mount = path === undefined ? undefined : findMount({ pod, container }, path);
  const source = pod.body.spec?.volumes?.find(({ name }) => name === mount?.volume)?.configMap;
  const configMap = source?.name && mount?.subPath === undefined ? context.get(CONFIG_MAP, source.name) : undefined;
  if (!path || !mount?.path || !configMap) return undefined;
  const file = path.slice(mount.path.length).replace(/^\//, '');
  const keys = keysOf(configMap);
  if (file === '' || keys.length === 0 || keys.includes(file)) return undefined;
  return {
    diagnosis: 'FileMissing',
    why: `it needs ${path}, and ConfigMap ${configMap.name}, which is mounted at ${mount.path}, has no key ${file}${didYouMean(file, keys)}`,
    evidence: [`The ConfigMap has ${listing(keys)}`],
    fix: [
      editFix(`Add the key ${file}, or rename a key,`, configMap, context),
      { text: 'If the file is part of the image, the mount hides it: mount each key with subPath' },
    ],
    confirmed: true,
  };
}
