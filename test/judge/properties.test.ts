import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseObjects } from '../../src/files/parse-objects.ts';
import { Graph } from '../../src/graph/graph.ts';
import { assess } from '../../src/index.ts';
import { buildVerdict } from '../../src/judge/build-report.ts';
import { Judge } from '../../src/judge/judge.ts';
import { GraphWriter } from '../../src/observe/graph-writer.ts';
import { RuleBook } from '../../src/rules/rule-book.ts';
import { DEFAULT_SETTINGS } from '../../src/rules/settings.ts';
import { NOW } from '../support/judging.ts';
import { condition, crashLooping, object, pod } from '../support/objects.ts';
import { ROOT } from '../support/process.ts';

const seed = 20_260_915;
const folder = join(ROOT, 'test/fixtures/cases');
const CASES = readdirSync(folder, { recursive: true })
  .filter((path) => path.endsWith('case.json'))
  .sort()
  .map((path) => ({
    now: new Date(JSON.parse(readFileSync(join(folder, path), 'utf8')).now),
    objects: parseObjects(readFileSync(join(folder, path, '../objects.yaml'), 'utf8'), path),
  }));

const anyCase = fc.integer({ min: 0, max: CASES.length - 1 }).map((index) => CASES[index]);
const shuffled = (items) => fc.shuffledSubarray(items, { minLength: items.length });
const everyVerdict = (verdicts) => verdicts.flatMap((verdict) => [verdict, ...everyVerdict(verdict.children)]);

function expectSound({ resources }) {
  for (const verdict of everyVerdict(resources)) {
    expect(verdict.reason, verdict.message).not.toBe('RuleFailed');
    expect(verdict.message).not.toBe('');
    expect(Boolean(verdict.cause?.fix)).toBe(verdict.status === 'Degraded');
    expect(verdict.deadline !== undefined).toBe(verdict.status === 'Progressing');
  }
}

test('the order of input never matters, even when cases collide', () => {
  const mixed = fc.tuple(anyCase, anyCase).chain(([a, b]) => {
    const objects = [...a.objects, ...b.objects];
    return fc.record({ now: fc.constant(a.now), objects: fc.constant(objects), other: shuffled(objects) });
  });
  fc.assert(
    fc.property(mixed, ({ now, objects, other }) => {
      expect(assess(other, { now })).toEqual(assess(objects, { now }));
    }),
    { seed, numRuns: 200 },
  );
});

function pathsIn(value, path = []) {
  if (typeof value !== 'object' || value === null) return [path];
  return [path, ...Object.entries(value).flatMap(([key, inner]) => pathsIn(inner, [...path, key]))];
}

test('no shape of object makes the judge throw, or leaves a verdict without its reason', () => {
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(undefined, NaN, -1, 1e300, '', '__proto__', '9999-12-31T23:59:59Z', [null], new Date(NaN)),
  );
  const damage = fc.array(fc.tuple(fc.nat(), junk), { minLength: 1, maxLength: 30 });
  fc.assert(
    fc.property(anyCase, damage, ({ now, objects }, changes) => {
      const damaged = structuredClone(objects);
      const paths = pathsIn(damaged).slice(1);
      for (const [pick, value] of changes) {
        const path = paths[pick % paths.length];
        const holder = path.slice(0, -1).reduce((inner, key) => inner?.[key], damaged);
        if (typeof holder === 'object' && holder !== null) holder[path.at(-1)] = structuredClone(value);
      }
      expectSound(assess(damaged, { now }));
    }),
    { seed, numRuns: 1500 },
  );
});

const thing = (index, owners, isFailed = false) =>
  object('example.io/v1', 'Thing', `t${index}`, {
    metadata: {
      ownerReferences: owners.map((owner) => ({
        apiVersion: 'example.io/v1',
        kind: 'Thing',
        name: `t${owner}`,
        controller: true,
      })),
    },
    status: { conditions: [isFailed ? condition('Failed', 'True', 900) : condition('Ready', 'True', 900)] },
  });

test('no owner cycle makes the judge hang, lose an object, or depend on order', () => {
  const tangle = fc
    .array(fc.tuple(fc.uniqueArray(fc.nat(7), { maxLength: 4 }), fc.boolean()), { minLength: 8, maxLength: 8 })
    .map((nodes) => nodes.map(([owners, isFailed], index) => thing(index, owners, isFailed)));
  fc.assert(
    fc.property(
      tangle.chain((things) => fc.tuple(fc.constant(things), shuffled(things))),
      ([things, other]) => {
        const report = assess(things, { now: NOW });
        expectSound(report);
        expect(assess(other, { now: NOW })).toEqual(report);
        expect(report.status).toBe(
          things.some(({ status }) => status.conditions[0].type === 'Failed') ? 'Degraded' : 'Healthy',
        );
      },
    ),
    { seed, numRuns: 500 },
  );
});

test('a failure is found at the end of a very long chain, and through a ladder of shared children', () => {
  const last = (count) =>
    pod('p', crashLooping(), {
      metadata: {
        ownerReferences: [{ apiVersion: 'example.io/v1', kind: 'Thing', name: `t${count - 1}`, controller: true }],
      },
    });
  const chain = Array.from({ length: 20_000 }, (_, index) => thing(index, index ? [index - 1] : []));
  const ladder = Array.from({ length: 120 }, (_, index) =>
    thing(
      index,
      [index - 1, index - 2].filter((owner) => owner >= 0),
    ),
  );
  for (const things of [chain, ladder]) {
    expect(assess([...things, last(things.length)], { now: NOW }).resources).toMatchObject([
      { name: 't0', cause: { name: 'p' } },
    ]);
  }
});

test('after any changes and any wait, the incremental judge agrees with a fresh one', () => {
  const steps = fc.array(
    fc.record({ pick: fc.nat(), isRemoved: fc.boolean(), seconds: fc.constantFrom(0, 1, 15, 70, 700) }),
    { maxLength: 25 },
  );
  fc.assert(
    fc.property(anyCase, steps, ({ now: start, objects }, changes) => {
      const world = {
        graph: new Graph(),
        rules: new RuleBook(),
        settings: DEFAULT_SETTINGS,
        now: start.getTime() - 100_000,
      };
      const intake = new GraphWriter(world.graph, world.rules);
      for (const item of objects) intake.replace(item);
      const following = new Judge({ ...world, onDemand: () => {} });
      const verdictsBy = (judge) => [...world.graph.resources()].map((resource) => buildVerdict(judge.of(resource)));
      verdictsBy(following);
      for (const { pick, isRemoved, seconds } of changes) {
        const item = objects[pick % objects.length];
        if (isRemoved) intake.remove(item);
        else intake.replace(item);
        world.now += seconds * 1000;
        following.advanceTo(world.now);
        const outcomes = (judge) =>
          everyVerdict(verdictsBy(judge)).map(({ name, status, reason, deadline, cause }) => ({
            name,
            status,
            reason,
            deadline,
            cause: cause?.name,
          }));
        expect(outcomes(following)).toEqual(outcomes(new Judge(world)));
      }
    }),
    { seed, numRuns: 300 },
  );
});

test('a following judge keeps nothing of an absent object once nothing links to it', () => {
  const world = { graph: new Graph(), rules: new RuleBook(), settings: DEFAULT_SETTINGS, now: +new Date(NOW) };
  const intake = new GraphWriter(world.graph, world.rules);
  const judge = new Judge({ ...world, onDemand: () => {} });
  const applications = ['one', 'two'].map((name) => ({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, namespace: 'argocd' },
    spec: { destination: { server: 'https://kubernetes.default.svc' } },
    status: {
      health: { status: 'Healthy' },
      sync: { status: 'Synced' },
      resources: [{ version: 'v1', kind: 'Service', namespace: 'shop', name: 'gone' }],
    },
  }));
  world.graph.putFact({ fact: 'list', group: '', kind: 'Service', namespace: 'shop' });
  for (const application of applications) judge.of(world.graph.resource(intake.replace(application)));
  const forgottenWith = (application) => {
    intake.remove(application);
    return [...judge.takeOutdated()].filter((key) => key.startsWith('Service/'));
  };
  expect(applications.map(forgottenWith)).toEqual([[], ['Service/shop/gone']]);
});
