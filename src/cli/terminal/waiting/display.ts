import type { Report } from '../../../model/report.ts';

/** Shows a wait as it goes. */
export interface Display {
  /** `note` says why the wait goes on although something has failed. */
  show(report: Report, note: string | undefined): void;
  warn(message: string): void;
  close(): void;
}
