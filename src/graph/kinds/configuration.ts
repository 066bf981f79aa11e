import type * as core from 'kubernetes-types/core/v1.d.ts';
import { builtIn } from '../kind.ts';
import type { Projection } from '../projection.ts';

export const CONFIG_MAP = builtIn(
  'v1',
  'ConfigMap',
  { data: 'keys', binaryData: 'keys' } satisfies Projection<core.ConfigMap>,
  { shortNames: ['cm'] },
);

/** Metadata only, so that no value is ever fetched, held or printed. */
export const SECRET = builtIn('v1', 'Secret', {});

export const SERVICE_ACCOUNT = builtIn('v1', 'ServiceAccount', {}, { shortNames: ['sa'] });
export const RESOURCE_QUOTA = builtIn('v1', 'ResourceQuota', {}, { shortNames: ['quota'] });
export const LIMIT_RANGE = builtIn('v1', 'LimitRange', {}, { shortNames: ['limits'] });
