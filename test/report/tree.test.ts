import { describe, expect, it } from 'vitest';
import { groupByCause } from '../../src/model/root-causes.ts';
import { renderReport } from '../../src/report/render.ts';
import { above, broken, crashing, healthy, reportOf, TROUBLE, verdict, waiting } from './samples.ts';

const tree = (resources, options) => renderReport(reportOf(resources), 'tree', { colour: false, ...options });
const many = (amount, make) => Array.from({ length: amount }, (_, index) => make(index));

describe('the tree', () => {
  it('leads with what is wrong, prints a shared cause once, and folds the rest', () => {
    expect(tree(TROUBLE.resources)).toBe(`\
✗ Deployment/api in shop  Degraded: 0 of 1 pods are ready
└─ ✗ Pod/api-1  Degraded: Cannot start
   └─ ✗ Secret/db  Degraded: SecretMissing

  Cause     Secret/db in shop
            Secret db does not exist
  Evidence  Seen on db
            Twice
  Blocks    Deployment/api in shop
            Deployment/worker in shop
  Fix       Look at it: kubectl -n shop describe Secret/db

✗ Deployment/web in shop  Degraded: 1 of 4 pods are ready
├─ ✗ Pod/web-1 and 2 more like it  Degraded: CrashLoop
└─ ✓ 1 Healthy: Pod/web-2

  Cause     Pod/web-1
            Container app keeps crashing
  Evidence  Seen on web-1
            Twice
  Fix       Look at it: kubectl -n shop describe Pod/web-1

∅ Job/seed in shop  Missing: It does not exist

? Widget/w in shop  Unknown: It has no status

… StatefulSet/cache in shop  Progressing: 0 of 1 pods are ready
└─ … Pod/cache-0  Progressing: Waiting for a node
       waiting for 40s; deadline in 9m20s

‖ CronJob/backup in shop  Suspended: Suspended on purpose

✗ Job/old in shop  Degraded (ignored): It failed

✓ Ingress/shop in shop  Healthy: Ready
    Note: Argo CD says Progressing

✓ 4 Healthy: Service ×4

✗ 13 objects: 3 Degraded, 1 Missing, 1 Unknown, 1 Progressing, 1 Suspended, 5 Healthy, 1 ignored
`);
  });

  it('shows each target of a short report', () => {
    expect(tree([healthy('Pod/a'), healthy('Pod/b')])).toMatch(/^✓ Pod\/a in shop {2}Healthy: Ready\n✓ Pod\/b /);
  });

  it('unfolds everything with all', () => {
    const text = tree(TROUBLE.resources, { all: true });
    for (const shown of ['Service/d', 'Pod/web-2  Healthy', 'Seen on web-4', 'Pod/worker-1'])
      expect(text).toContain(shown);
    expect(text.match(/Secret db does not exist/g)).toHaveLength(1);
  });

  it('hides no second cause behind a shared one', () => {
    const claim = broken('PersistentVolumeClaim/data', 'Lost', 'The volume is gone');
    const text = tree([
      above('Service/a', 'Down', crashing('web-1')),
      above('Service/b', 'Down', crashing('web-2'), claim),
    ]);
    expect(text).toContain('Service/b in shop, by the same fault in Pod/web-2');
    expect(text).toContain('The volume is gone');
  });

  it('never folds the crashes of two workloads', () => {
    const text = tree([above('Deployment/a', 'Down', crashing('a-1')), above('Deployment/b', 'Down', crashing('b-1'))]);
    expect(text.match(/Cause +Pod\/\S+/g)).toEqual(['Cause     Pod/a-1', 'Cause     Pod/b-1']);
  });

  it('explains the first fifty causes, and names the rest in short', () => {
    const text = tree(many(3000, (index) => crashing(`p${index}`)));
    expect(text.match(/^ {2}Cause /gm)).toHaveLength(50);
    expect(text).toContain('Pod/p50 in shop and 2949 more like it  Degraded: Container app keeps crashing');
  });

  it('folds ignored pods whose messages all differ, but no pod that counts', () => {
    const pods = (ignored) =>
      many(1000, (index) => ({ ...crashing(`web-${index}`), message: `Was evicted, using ${index}Ki`, ignored }));
    const linesOf = (ignored) => tree([{ ...healthy('Deployment/web'), children: pods(ignored) }]).split('\n');
    const evicted = linesOf(true).filter((line) => line.includes('Pod/'));
    expect(evicted).toHaveLength(4);
    expect(evicted[3]).toContain('Pod/web-3 and 996 more like it  Degraded (ignored)');
    expect(linesOf(undefined).length).toBeGreaterThan(1000);
  });

  it('counts the targets that it does not list', () => {
    const text = tree(many(30_000, (index) => crashing(`web-${index}`)));
    expect(text).toContain('and 29980 more (Pod ×29980), which --all lists');
    expect(text.split('\n').length).toBeLessThan(40);
  });

  it.each([
    [{ deadline: null }, 'waiting for 40s; no deadline'],
    [{ patience: 'blocked', deadline: '2026-01-02T03:10:05Z' }, 'blocked for 40s; deadline in 5s'],
    [{ since: undefined }, '    deadline in 9m20s'],
  ])('tells the time of %o', (fields, line) => expect(tree([waiting('Pod/a', 'Slow', fields)])).toContain(line));

  it('wraps messages between words, but never a fix', () => {
    const message = many(40, (index) => `word${index}`).join(' ');
    const lines = tree([verdict('Pod/a', 'Unknown', message), crashing('b')], { width: 50 }).split('\n');
    expect(lines.filter((line) => line.length > 50)).toEqual([
      '  Fix       Look at it: kubectl -n shop describe Pod/b',
    ]);
    expect(lines.join(' ').replace(/ +/g, ' ')).toContain(message);
  });

  it('says the same with colour as without', () => {
    const coloured = tree(TROUBLE.resources, { colour: true });
    expect(coloured).toContain('\x1b[31m✗');
    expect(coloured.replaceAll('\x1b', '<').replace(/<\[\d+m/g, '')).toBe(tree(TROUBLE.resources));
  });
});

describe('groupByCause', () => {
  const names = (verdicts) => verdicts.map(({ name }) => name);

  it('gives each cause its targets and their chains, and leaves out what is ignored', () => {
    const groups = groupByCause(TROUBLE).map(({ cause, blocked }) => [
      cause.name,
      blocked.map(({ chain }) => names(chain)),
    ]);
    expect(groups).toEqual([
      [
        'db',
        [
          ['api', 'api-1', 'db'],
          ['worker', 'worker-1', 'db'],
        ],
      ],
      ['web-1', [['web', 'web-1']]],
    ]);
  });

  it('keeps namespaces apart', () => {
    expect(
      groupByCause(reportOf([crashing('a-1'), crashing('a-2'), crashing('a-1', { namespace: 'other' })])),
    ).toHaveLength(2);
  });
});
