import { noSuchRelease, readHistory } from '../../deploy/store/record-store.ts';
import type { ReleaseRecord } from '../../releases/record.ts';
import { printableJson } from '../../report/safe-text.ts';
import { withCluster } from '../cluster.ts';
import { releaseNamed } from '../deploying.ts';
import { EXIT } from '../exit-codes.ts';
import type { ClusterFlags } from '../flags/common.ts';
import { print } from '../terminal/output.ts';
import { tableLines } from '../terminal/table.ts';

export interface HistoryFlags extends ClusterFlags {
  output: 'table' | 'json';
}

type HistoryRow = Record<string, string | number | undefined>;

function shownStatus({ revision, status }: ReleaseRecord, history: readonly ReleaseRecord[]): string {
  const later = history.filter((each) => each.revision > revision);
  if (status === 'deployed' && later.some((each) => each.status === 'deployed')) return 'superseded';
  return status === 'running' && later.length > 0 ? 'interrupted' : status;
}

function historyRow(record: ReleaseRecord, history: readonly ReleaseRecord[]): HistoryRow {
  const { revision, event, plan, rollback, source, startedAt, endedAt, message } = record;
  return {
    revision,
    status: shownStatus(record, history),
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

function historyTable(entries: readonly HistoryRow[]): string[] {
  const rows = entries.map(({ revision, startedAt, status, event, plan, rolledBackTo, source, version, message }) => {
    const action = plan === 'deploy' ? event : `plan ${plan}`;
    const what = rolledBackTo ? `rollback to ${rolledBackTo}` : action;
    return [revision, startedAt, status, what, source, version, message];
  });
  return tableLines([['REVISION', 'STARTED', 'STATUS', 'EVENT', 'SOURCE', 'VERSION', 'MESSAGE'], ...rows]);
}

export function history(name: string, flags: HistoryFlags): Promise<number> {
  return withCluster(flags, async (client) => {
    const release = releaseNamed(name, flags, client);
    const records = await readHistory(client, release);
    if (records.length === 0) throw await noSuchRelease(client, release);
    const entries = records.map((record) => historyRow(record, records));
    await print(
      flags.output === 'json' ? `${printableJson(JSON.stringify(entries, null, 2))}\n` : historyTable(entries),
    );
    return EXIT.ok;
  });
}
