import { describe, expect, test } from 'vitest';
import { ago } from '../../support/judging.ts';
import { HOUR, made } from '../../support/objects.ts';
import { judge } from './readings.ts';

describe('a KUDO Instance', () => {
  const plan = (name, status, age, steps = []) => ({
    name,
    status,
    lastUpdatedTimestamp: ago(age),
    phases: [{ name: 'main', steps }],
  });
  const instance = (planStatus, planName) =>
    judge(made('Instance.kudo.dev', { spec: { planExecution: { planName } }, status: { planStatus } }));

  test('is judged by the plan that ran last', () => {
    const failed = plan('deploy', 'FATAL_ERROR', HOUR, [
      { name: 'db', status: 'FATAL_ERROR', message: 'bad template' },
    ]);
    expect(instance({ deploy: failed }).cause.message).toContain('at step main.db: bad template');
    expect(instance({ deploy: failed, update: plan('update', 'COMPLETE', 60) }).status).toBe('Healthy');
  });

  test('is not ready with a plan that is scheduled but has not started', () => {
    const plans = { deploy: plan('deploy', 'COMPLETE', 60), backup: { name: 'backup', status: 'NEVER_RUN' } };
    expect(instance(plans, 'backup').message).toContain('plan backup has not started');
  });
});
