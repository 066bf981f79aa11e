import { type Command, InvalidArgumentError, Option } from 'commander';
import { MINUTE } from '../../model/time.ts';
import {
  type ClusterFlags,
  duration,
  durationOrNone,
  type JudgingFlags,
  type OutputFlags,
  withClusterFlags,
  withJudgingFlags,
  withOutputFlags,
} from './common.ts';

// The flags of the commands that change a release. This file loads at every start.

export interface DeletionFlags {
  deleteNamespaces?: boolean;
  deleteCrds?: boolean;
  deleteClaims?: boolean;
  deleteKept?: boolean;
}

export interface TakeoverFlags {
  force?: boolean;
  adopt?: boolean;
  recreate?: boolean;
}

export interface DeployFlags extends ClusterFlags, JudgingFlags, OutputFlags, DeletionFlags, TakeoverFlags {
  timeout?: number;
  settle?: number;
  probe: boolean;
  allowPaused?: boolean;
  dryRun?: boolean;
  prune?: boolean;
  reuseValues?: boolean;
  resetValues?: boolean;
  allowSkippedFiles?: boolean;
  rollbackOnFailure?: boolean;
  createNamespace?: boolean;
  upgradeCrds?: boolean;
  newRevision?: boolean;
}

export const DEFAULT_TIMEOUT = 15 * MINUTE;

export function revisionNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a number that verdict history lists.');
  return Number(text);
}

/** For `apply` and `diff`. */
export function withUpgradeFlags(command: Command): Command {
  const reuse = 'start from the values of the deployed revision, or of the Helm release that is adopted';
  return command
    .addOption(new Option('--reuse-values', reuse).conflicts('resetValues'))
    .option('--reset-values', 'allow dropping those values')
    .option('--allow-skipped-files', 'prune although a file of the source could not be read');
}

export function withTakeoverFlags(command: Command): Command {
  return command
    .option('--force', 'take over conflicting fields, and objects of another release')
    .option('--adopt', 'take over objects from Helm, Argo CD or kubectl, with their fields')
    .option('--recreate', 'replace an object whose immutable field has changed');
}

function withDeletionFlags(command: Command): Command {
  return command
    .optionsGroup('Deleting protected objects:')
    .option('--delete-namespaces', 'allow deleting a Namespace')
    .option('--delete-crds', 'allow deleting a CRD, and with it all objects of its kind')
    .option('--delete-claims', 'allow deleting a bound PVC or PersistentVolume, and with it the data')
    .option('--delete-kept', 'allow deleting an object that is marked to keep, or that the release did not create')
    .optionsGroup('Options:');
}

/** All that `apply`, `rollback` and `delete` have in common. */
export function withDeployFlags(command: Command): Command {
  command
    .option('--timeout <duration>', 'how long the whole plan may take, or none; by default 15m', durationOrNone)
    .option(
      '--settle <duration>',
      'how long a container with no readiness probe must stay up; by default 10s',
      duration,
    )
    .option('--allow-paused', 'accept a rollout that is paused before its new revision is rolled out')
    .option('--no-probe', 'do not probe ports, certificates, webhooks, APIServices and CRDs');
  for (const add of [withOutputFlags, withDeletionFlags, withJudgingFlags, withClusterFlags]) add(command);
  return command;
}
