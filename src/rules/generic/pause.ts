import type { Resource } from '../../model/resource.ts';
import { at, flagAt } from '../../model/untrusted.ts';

const FIELDS = ['suspend', 'suspended', 'pause', 'paused', 'stopped', 'hibernate', 'hibernated'];

const ANNOTATION = /\/((reconcile|reconciliation)-)?(paused?|suspend(ed)?)(-reconcil\w+)?$/;

/** Names the field or annotation that pauses an object. */
export function pausedBy({ body, metadata }: Resource): string | undefined {
  const field = FIELDS.find((name) => flagAt(body, 'spec', name));
  if (field) return `spec.${field}`;
  // Kubeflow's training jobs.
  if (flagAt(body, 'spec', 'runPolicy', 'suspend')) return 'spec.runPolicy.suspend';
  const strategy = at(body, 'spec', 'updateStrategy');
  if (flagAt(strategy, 'paused') || flagAt(strategy, 'rollingUpdate', 'paused')) return 'spec.updateStrategy';
  // Cluster API's has no value.
  const [annotation] =
    Object.entries(metadata.annotations ?? {}).find(
      ([key, value]) => ANNOTATION.test(key) && /^(true)?$/i.test(value),
    ) ?? [];
  return annotation && `the annotation ${annotation}`;
}
