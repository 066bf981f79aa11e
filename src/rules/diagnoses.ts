/** Every diagnosis that a cause can carry. They are stable, and docs/diagnoses.md gives the evidence for each. */
export const DIAGNOSES = [
  // Logs
  'LoginRefused',
  'TooManyConnections',
  'DatabaseReadOnly',
  'RbacForbidden',
  'PortInUse',
  'ListensOnLoopback',
  'ReadOnlyFileSystem',
  'DiskFull',
  'PermissionDenied',
  'CertificateError',
  'WrongArchitecture',
  'SettingMissing',
  'HeapExhausted',
  // Probes and restarts
  'ProbePortWrong',
  'ProbeProtocolWrong',
  'ProbePathWrong',
  'ProbeTooEarly',
  'ProbeTimesOut',
  'KilledByProbe',
  'MemoryLimitTooLow',
  'AwaitingRestart',
  // Admission, queues and other controllers
  'PolicyRefuses',
  'PolicyBroken',
  'PodSecurityRefuses',
  'SccRefuses',
  'LimitRangeRefuses',
  'QueueCannotAdmit',
  'LoadBalancerFails',
  'LoadBalancerHealthCheckFails',
  'ControllerKeepsFailing',
  // Calls between workloads
  'DependencyDown',
  'ScaledToZero',
  'ServiceNotFound',
  'ServiceQuotaFull',
  'ServicePortWrong',
  'TargetPortWrong',
  'ServiceProtocolWrong',
  'DnsDown',
  'DnsBypassed',
  'NameNotResolved',
  'ConnectionRefused',
  'ConnectionTimedOut',
  // Scheduling, storage and quotas
] as const;

export type Diagnosis = (typeof DIAGNOSES)[number];
