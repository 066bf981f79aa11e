import { expect, it } from 'vitest';
import { checkSaved } from '../../src/check/check-saved.ts';
import { SavedObjects } from '../../src/check/saved-objects.ts';
import { loadJudging } from '../../src/cli/judging.ts';
import { annotationsOf } from '../../src/server/alerts/alert.ts';
import { AlertTracker } from '../../src/server/alerts/alert-tracker.ts';
import { ChangeLog } from '../../src/server/change-log.ts';
import { VerdictStore } from '../../src/server/verdict-store.ts';
import { crashLooping, deployment, ended, object, running, waiting } from '../support/objects.ts';
import { behindIngress, configMap, job, lacksSecret, NOW, renamed } from './samples.ts';

const judging = await loadJudging({});
const LIVE = { state: 'live', warnings: [] };

function tracking() {
  const start = Date.parse(NOW);
  let now = start;
  const store = new VerdictStore({ source: { context: 'prod', ...LIVE }, log: new ChangeLog(), now: () => start });
  const tracker = new AlertTracker(store, { labels: {}, pageUrl: new URL('http://page.example/v/') });
  /** The alerts after so many seconds with these objects, as `kind/name`, and `resolved` where it is. */
  function after(seconds, objects) {
    const held = new SavedObjects({ ...judging, now: start });
    for (const each of [configMap('always'), ...objects]) held.add(each, 'test:1');
    const saved = held.finish([]);
    const { judgements } = checkSaved(saved, { targets: [] });
    const keys = new Set(judgements.map(({ key }) => key));
    const gone = store.entries().filter(({ judgement }) => !keys.has(judgement.key));
    store.update(
      saved,
      judgements,
      gone.map(({ judgement }) => judgement.key),
    );
    for (const end = now + seconds * 1000; now < end; now += 1000) tracker.update(now);
    return alerts().map(
      ({ labels, endsAt }) => `${labels.kind}/${labels.name}${Date.parse(endsAt) <= now ? ' resolved' : ''}`,
    );
  }
  const alerts = () => tracker.alerts(now);
  return { store, after, alerts };
}

const crashing = (name) => behindIngress(name, crashLooping());
const withPodNamed = (objects, name) => JSON.parse(JSON.stringify(objects).replaceAll('web-1-0', name));

it('sends one alert for a cause with many victims, and two for crashes that only look alike', () => {
  const { after, alerts } = tracking();
  expect(after(5, [...crashing('web'), ...crashing('api')])).toEqual(['Deployment.apps/api', 'Deployment.apps/web']);
  expect(alerts()[1]).toMatchObject({
    labels: { alertname: 'VerdictRootCause', severity: 'warning', context: 'prod', namespace: 'shop' },
    annotations: {
      summary: expect.stringMatching(/^Deployment\/web: Container app keeps crashing/),
      reason: 'CrashLoop',
      blocks: 'Deployment/web, Ingress/web and Service/web',
      fix: expect.stringContaining('kubectl logs pod/web-1-0'),
    },
    generatorURL: 'http://page.example/v/?object=Deployment.apps%2Fshop%2Fweb',
  });
});

it('keeps an alert while its pod is replaced and fails in another way, and resolves it once that works', () => {
  const { after, alerts } = tracking();
  after(5, crashing('web'));
  const [{ labels, startsAt }] = alerts();
  const starting = deployment([waiting('ContainerCreating')], { age: 2 });
  const killed = { ...crashLooping(), lastState: ended(137, 5, 1, 'OOMKilled') };
  expect(after(60, withPodNamed(starting, 'web-1-new'))).toEqual(['Deployment.apps/web']);
  expect(after(5, deployment([running(3000)]))).toEqual(['Deployment.apps/web']);
  after(60, withPodNamed(deployment([killed]), 'web-1-new'));
  expect(alerts()).toMatchObject([{ labels, startsAt, annotations: { reason: 'OOMKilled' } }]);
  expect(after(12, deployment([running(3000)]))).toEqual(['Deployment.apps/web resolved']);
  expect(after(5, crashing('web'))).toEqual(['Deployment.apps/web']);
  expect(after(12, [])).toEqual(['Deployment.apps/web resolved']);
  expect(after(300, [])).toEqual([]);
});

it('names what several workloads lack, whichever failed first', () => {
  const [web, api] = ['web', 'api'].map((name) => renamed(deployment([lacksSecret('db-login')]), name));
  const { after } = tracking();
  for (const objects of [web, [...web, ...api], api]) expect(after(20, objects)).toEqual(['Secret/db-login']);
});

it('keeps the labels of a shared cause when victims come and go', () => {
  const unseenByScheduler = { spec: { containers: [{ name: 'app' }] }, status: { phase: 'Pending' } };
  const [late, early] = ['a', 'b'].map((name) => object('v1', 'Pod', name, unseenByScheduler));
  const { after } = tracking();
  for (const objects of [[early], [early, late], [late]]) expect(after(20, objects)).toEqual(['Pod/b']);
});

it.for([undefined, ['Pod']])('resolves nothing and raises nothing while %j is out of sight', (kinds) => {
  const { after, store, alerts } = tracking();
  after(5, crashing('web'));
  store.setSource({ ...LIVE, state: kinds ? 'live' : 'stale' }, { since: 0, kinds });
  expect(after(900, [...crashing('web'), ...crashing('api')])).toEqual(['Deployment.apps/web']);
  expect(alerts()[0].annotations.stale).toContain('lost sight');
  const recovered = deployment([running(3000)]);
  expect(after(900, recovered)).toEqual(['Deployment.apps/web']);
  store.setSource(LIVE);
  expect(after(12, recovered)).toEqual(['Deployment.apps/web resolved']);
});

it('sends nothing for what is ignored, in progress or gone in a moment, and waits for logs', () => {
  const { after, store } = tracking();
  const waived = job('waived', { annotations: { 'kube-verdict/ignore': 'true' } });
  expect(after(20, [waived, ...deployment([waiting('ContainerCreating')], { age: 2 })])).toEqual([]);
  expect([after(2, crashing('web')), after(20, [])]).toEqual([[], []]);
  store.awaitsEvidence = true;
  expect([after(20, crashing('web')), after(20, crashing('web'))]).toEqual([[], ['Deployment.apps/web']]);
});

it('holds a bounded number of resolved alerts', () => {
  const { after } = tracking();
  const jobs = Array.from({ length: 1100 }, (_, index) => job(`job-${index}`));
  expect([after(4, jobs).length, after(12, []).length]).toEqual([1100, 1000]);
});

it('tells what changed, marks a step that destroys, and keeps foreign text on its line', () => {
  const cause = {
    ...{
      apiVersion: 'v1',
      kind: 'Pod',
      name: 'web-1',
      reason: 'CrashLoop',
      message: 'Crashes',
      evidence: ['a\nFix: b'],
    },
    steps: [{ text: 'Delete it', command: 'kubectl delete pvc/data', destructive: true }],
    change: { revision: '2', previous: '1', previousServes: true, fields: [{ path: 'image', from: 'a', to: 'b' }] },
  };
  const blocked = new Map([['web', { kind: 'Deployment', name: 'web' }]]);
  expect(annotationsOf({ causes: [cause], blocked }, NOW).description.split('\n')).toEqual([
    'Pod/web-1: Crashes',
    'a Fix: b',
    'Revision 2 changed image; revision 1 still serves',
    'image: a → b',
    'Blocks: Deployment/web',
    'Fix: [Cannot be undone] Delete it: kubectl delete pvc/data',
  ]);
});
