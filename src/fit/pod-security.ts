/**
 * The Pod Security Standards, for those who may not ask the server, and for a namespace that does not exist yet:
 * https://github.com/kubernetes/pod-security-admission/tree/8f84a87/policy
 * Where a later version allows more, that is allowed for every version, so that nothing is refused wrongly.
 */

import { at, type Fields, fieldsAt, flagAt, listAt, numberAt, textAt, textMapAt, textsAt } from '../model/untrusted.ts';
import { containersOf } from '../objects/pod-template.ts';

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const CAPABILITIES = words(`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID
  SETPCAP SETUID SYS_CHROOT`);
const SELINUX_TYPES = words('container_t container_init_t container_kvm_t container_engine_t');
const CONFINED = words('RuntimeDefault Localhost');
const VOLUME_FIELDS = words(
  'name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret',
);
const SYSCTLS = words(`kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies
  net.ipv4.ping_group_range net.ipv4.ip_unprivileged_port_start net.ipv4.ip_local_reserved_ports
  net.ipv4.tcp_keepalive_time net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes
  net.ipv4.tcp_rmem net.ipv4.tcp_wmem net.ipv4.tcp_slow_start_after_idle net.ipv4.tcp_notsent_lowat`);

interface Control {
  /** What the pod or container must do. */
  demand: string;
  /** `both` is for a field that the pod and each container may set. */
  of: 'pod' | 'container' | 'both';
  /** The minor version of Kubernetes that brought it. */
  since?: number;
  /** `holder` is the pod's spec or a container, and `security` its securityContext. */
  breaks(security: Fields, holder: Fields, pod: Fields): boolean;
}

const hasUserNamespace = (pod: Fields): boolean => flagAt(pod, 'spec', 'hostUsers') === false;
const isWindows = (pod: Fields): boolean => textAt(pod, 'spec', 'os', 'name') === 'windows';
const isUnconfined = (profile: unknown): boolean => !CONFINED.has(textAt(profile, 'type') ?? 'RuntimeDefault');
const unmasksProc = (security: Fields): boolean => (textAt(security, 'procMount') ?? 'Default') !== 'Default';

function handlersOf(container: Fields): unknown[] {
  const probes = [container.livenessProbe, container.readinessProbe, container.startupProbe];
  return [...probes, ...Object.values(fieldsAt(container, 'lifecycle'))];
}

function hasUnconfinedAnnotation(pod: Fields): boolean {
  return Object.entries(textMapAt(pod, 'metadata', 'annotations')).some(
    ([key, value]) =>
      key.startsWith('container.apparmor.security.beta.kubernetes.io/') &&
      !/^($|runtime\/default$|localhost\/)/.test(value),
  );
}

const BASELINE: Control[] = [
  ...['hostNetwork', 'hostPID', 'hostIPC'].map(
    (field): Control => ({ demand: `not set ${field}`, of: 'pod', breaks: (_, spec) => spec[field] === true }),
  ),
  {
    demand: 'have no hostPath volume',
    of: 'pod',
    breaks: (_, spec) => listAt(spec, 'volumes').some((volume) => at(volume, 'hostPath')),
  },
  {
    demand: 'set only safe sysctls',
    of: 'pod',
    breaks: (security) => listAt(security, 'sysctls').some((sysctl) => !SYSCTLS.has(textAt(sysctl, 'name') ?? '')),
  },
  { demand: 'not turn AppArmor off by an annotation', of: 'pod', breaks: (_, __, pod) => hasUnconfinedAnnotation(pod) },
  { demand: 'not be privileged', of: 'container', breaks: ({ privileged }) => privileged === true },
  {
    demand: 'have no hostPort',
    of: 'container',
    breaks: (_, container) => listAt(container, 'ports').some((port) => numberAt(port, 'hostPort')),
  },
  {
    demand: 'add only capabilities of the default set',
    of: 'container',
    breaks: (security) => textsAt(security, 'capabilities', 'add').some((name) => !CAPABILITIES.has(name)),
  },
  {
    demand: 'name no host in a probe or lifecycle hook',
    of: 'container',
    since: 34,
    breaks: (_, container) =>
      handlersOf(container).some(
        (handler) => textAt(handler, 'httpGet', 'host') ?? textAt(handler, 'tcpSocket', 'host'),
      ),
  },
  {
    demand: 'not set procMount',
    of: 'container',
    breaks: (security, _, pod) => unmasksProc(security) && !hasUserNamespace(pod),
  },
  {
    demand: 'not set hostProcess',
    of: 'both',
    breaks: ({ windowsOptions }) => at(windowsOptions, 'hostProcess') === true,
  },
  { demand: 'not turn AppArmor off', of: 'both', breaks: ({ appArmorProfile }) => isUnconfined(appArmorProfile) },
  {
    demand: 'not turn seccomp off',
    of: 'both',
    since: 19,
    breaks: ({ seccompProfile }) => isUnconfined(seccompProfile),
  },
  {
    demand: 'set no SELinux user or role, and only a container type',
    of: 'both',
    breaks: ({ seLinuxOptions: options }) =>
      Boolean(textAt(options, 'user') ?? textAt(options, 'role')) ||
      !SELINUX_TYPES.has(textAt(options, 'type') ?? 'container_t'),
  },
];

const RESTRICTED: Control[] = [
  {
    demand: 'use only configMap, csi, downwardAPI, emptyDir, ephemeral, image, PVC, projected and secret volumes',
    of: 'pod',
    breaks: (_, spec) =>
      listAt(spec, 'volumes').some((volume) =>
        Object.entries(fieldsAt(volume)).some(([field, value]) => value !== null && !VOLUME_FIELDS.has(field)),
      ),
  },
  {
    demand: 'set allowPrivilegeEscalation to false',
    of: 'container',
    since: 8,
    breaks: (security, _, pod) => security.allowPrivilegeEscalation !== false && !isWindows(pod),
  },
  {
    demand: 'drop ALL capabilities, and add only NET_BIND_SERVICE',
    of: 'container',
    since: 22,
    breaks: ({ capabilities }, _, pod) =>
      !isWindows(pod) &&
      (!textsAt(capabilities, 'drop').includes('ALL') ||
        textsAt(capabilities, 'add').some((name) => name !== 'NET_BIND_SERVICE')),
  },
  {
    demand: 'set runAsNonRoot to true',
    of: 'both',
    breaks(security, holder, pod): boolean {
      const inherited = holder === pod.spec || at(pod, 'spec', 'securityContext', 'runAsNonRoot');
      return (security.runAsNonRoot ?? inherited) !== true && !hasUserNamespace(pod);
    },
  },
  {
    demand: 'not set runAsUser to 0',
    of: 'both',
    since: 23,
    breaks: ({ runAsUser }, _, pod) => runAsUser === 0 && !hasUserNamespace(pod),
  },
  {
    demand: 'set seccompProfile.type to RuntimeDefault or Localhost',
    of: 'container',
    since: 19,
    breaks: ({ seccompProfile }, _, pod) =>
      !(seccompProfile ?? at(pod, 'spec', 'securityContext', 'seccompProfile')) && !isWindows(pod),
  },
  { demand: 'not set procMount', of: 'container', breaks: unmasksProc },
];

/** `container app must not be privileged`, for each control of the level that a pod or template breaks. */
export function securityBreaches(pod: Fields, level: string, minorVersion: number): string[] {
  if (level === 'privileged') return [];
  // The server takes a level that it does not know for `restricted`.
  const controls = level === 'baseline' ? BASELINE : [...BASELINE, ...RESTRICTED];
  const spec = fieldsAt(pod, 'spec');
  const breaches = controls.flatMap(({ demand, of, since = 0, breaks }) => {
    const holders = [...(of === 'container' ? [] : [spec]), ...(of === 'pod' ? [] : containersOf(pod))];
    return holders
      .filter((holder) => since <= minorVersion && breaks(fieldsAt(holder, 'securityContext'), holder, pod))
      .map((holder) => `${holder === spec ? 'The pod' : `Container ${textAt(holder, 'name')}`} must ${demand}`);
  });
  return [...new Set(breaches)];
}
