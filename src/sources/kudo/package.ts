import { join } from 'node:path';
import type { Bundle } from './bundle.ts';
import { type Operator, parseOperator } from './operator.ts';
import { type Parameter, parseParameters } from './parameters.ts';

export interface Package {
  bundle: Bundle;
  operator: Operator;
  parameters: Parameter[];
}

export function parsePackage(bundle: Bundle): Package {
  return {
    bundle,
    operator: parseOperator(bundle.operator, join(bundle.path, 'operator.yaml')),
    parameters: parseParameters(bundle.params, join(bundle.path, 'params.yaml')),
  };
}
