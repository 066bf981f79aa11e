import { noSuchRelease, readHistory } from '../../deploy/record-store.ts';
import type { ReleaseRecord } from '../../releases/record.ts';
import { printableJson, terminalText } from '../../report/safe-text.ts';
import { withCluster } from '../cluster.ts';
import { releaseNamed } from '../deploying.ts';
import { EXIT } from '../exit-codes.ts';
import type { ClusterFlags } from '../flags.ts';
import { print } from '../terminal.ts';

export interface HistoryFlags extends ClusterFlags {
  output: 'table' | 'json';
}

function entryOf(
  record: ReleaseRecord,
  history: readonly ReleaseRecord[],
): Record<string, string | number | undefined> {
  const { revision, status, event, plan, rollback, source, startedAt, endedAt, message } = record;
  const later = history.filter((each) => each.revision > revision);
  const isSuperseded = status === 'deployed' && later.some((each) => each.status === 'deployed');
  return {
    revision,
    status: isSuperseded ? 'superseded' : status === 'running' && later.length > 0 ? 'interrupted' : status,
    event,
    plan,
    rolledBackTo: rollback?.to,
    source: source.identity,
    version: source.version,
    startedAt,
    endedAt,
    message,
  };
}

function tableOf(history: readonly ReleaseRecord[]): string[] {
  const rows = history.map((record) => {
    const { revision, startedAt, status, event, plan, rolledBackTo, source, version, message } = entryOf(
      record,
      history,
    );
    const what = rolledBackTo ? `rollback to ${rolledBackTo}` : plan === 'deploy' ? event : `plan ${plan}`;
    return [revision, startedAt, status, what, source, version, message].map((cell) =>
      terminalText(String(cell ?? '')),
    );
  });
  const table = [['REVISION', 'STARTED', 'STATUS', 'EVENT', 'SOURCE', 'VERSION', 'MESSAGE'], ...rows];
  const widthOf = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0));
  return table.map(
    (row) =>
      `${row
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join('  ')
        .trimEnd()}\n`,
  );
}

export function history(name: string, flags: HistoryFlags): Promise<number> {
  return withCluster(flags, async (client) => {
    const release = releaseNamed(name, flags, client);
    const records = await readHistory(client, release);
    if (records.length === 0) throw await noSuchRelease(client, release);
    const json = (): string =>
      JSON.stringify(
        records.map((record) => entryOf(record, records)),
        null,
        2,
      );
    await print(flags.output === 'json' ? `${printableJson(json())}\n` : tableOf(records));
    return EXIT.ok;
  });
}
