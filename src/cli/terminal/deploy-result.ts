import type { DeployEvent } from '../../deploy/session.ts';
import type { Report } from '../../model/report.ts';
import { formatTime } from '../../model/time.ts';
import { DeployError } from '../../plan/errors.ts';
import { isSameRelease, type ReleaseName, type ReleaseRecord } from '../../releases/record.ts';
import { withFirstCause } from '../../report/phrases.ts';
import { printableJson, terminalText } from '../../report/safe-text.ts';
import { dumpYaml } from '../../syntax/yaml.ts';
import type { OutputFlags } from '../flags/common.ts';
import { complain, print, warn } from './output.ts';
import { printReport } from './print-report.ts';
import { tellGithubActions } from './waiting/github-actions.ts';

/** For a command that ended before any gate. */
function emptyReport(): Report {
  return { schemaVersion: 1, now: formatTime(Date.now()), status: 'Unknown', resources: [], causes: [], warnings: [] };
}

/** What a deploy command prints when it ends: for people, for scripts, and for GitHub Actions. */
export class DeployResult {
  readonly #flags: OutputFlags;
  readonly #isData: boolean;
  readonly #warnings = new Set<string>();
  /** The outermost release's latest revision. */
  #record: ReleaseRecord | undefined;
  #hasPrinted = false;

  constructor(flags: OutputFlags) {
    this.#flags = flags;
    this.#isData = flags.output === 'json' || flags.output === 'yaml';
  }

  observe(event: DeployEvent, release: ReleaseName): void {
    if (event.type === 'warning') this.addWarning(event.message);
    if (event.type === 'plan' && isSameRelease(release, this.#record ?? release)) this.#record = event.record;
  }

  addWarning(message: string): void {
    this.#warnings.add(message);
  }

  /** A dry run or a diff. */
  async printData(data: object, lines: Iterable<string>): Promise<void> {
    if (!this.#isData) return print(lines);
    this.#hasPrinted = true;
    const json = JSON.stringify({ schemaVersion: 1, ...data, warnings: [...this.#warnings] }, null, 2);
    await print(this.#flags.output === 'json' ? `${printableJson(json)}\n` : dumpYaml(JSON.parse(json)));
  }

  async printSuccess(summary: string, report: Report | undefined): Promise<void> {
    const isPlain = this.#flags.output === 'tree';
    if (report && (!isPlain || this.#flags.all)) await this.#printReport(report);
    else for (const warning of report?.warnings ?? []) if (!this.#warnings.has(warning)) warn(warning);
    const line = `${terminalText(summary)}\n`;
    if (isPlain) await print([line]);
    else process.stderr.write(line);
    if (report) await tellGithubActions(report, undefined);
  }

  async printFailure(error: Error): Promise<void> {
    const report = error instanceof DeployError ? error.report : undefined;
    if (report || (this.#isData && !this.#hasPrinted)) await this.#printReport(report ?? emptyReport(), error.message);
    complain(report ? withFirstCause(error.message, report) : error.message);
    await this.annotate(error);
  }

  annotate(error: Error): Promise<void> {
    return tellGithubActions((error instanceof DeployError && error.report) || emptyReport(), error.message);
  }

  #printReport(report: Report, error?: string): Promise<void> {
    const { name, namespace, revision, status, event, rollback } = this.#record ?? {};
    const release = name && { name, namespace, revision, status, event, rolledBackTo: rollback?.to };
    const warnings = [...new Set([...this.#warnings, ...report.warnings])];
    const result = { ...report, warnings, release, error };
    return printReport(result, this.#flags, this.#warnings);
  }
}
