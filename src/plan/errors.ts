import { RedactedError } from '../model/errors.ts';
import type { Report } from '../model/report.ts';

/** A deploy was refused or has failed. The command exits 1. */
export class DeployError extends RedactedError {
  override readonly name: string = 'DeployError';
  /** The verdicts of the gate that stopped it. */
  readonly report: Report | undefined;

  constructor(message: string, report?: Report) {
    super(message);
    this.report = report;
  }
}

/** Time ran out, or waiting would not help, with nothing known to have failed. The command exits 3. */
export class DeployTimeout extends DeployError {
  override readonly name: string = 'DeployTimeout';
}
