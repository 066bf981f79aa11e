import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Graph } from '../../src/graph/graph.ts';
import { resourceOf } from '../../src/graph/resource-of.ts';
import { topLevel } from '../../src/graph/top-level.ts';
import { TopLevelTracker } from '../../src/server/top-level-tracker.ts';
import { configMap } from './samples.ts';

const owned = (name, owner, uid = name) =>
  resourceOf(
    configMap(name, {
      uid,
      ownerReferences: owner && [{ apiVersion: 'v1', kind: 'ConfigMap', name: owner, uid: owner }],
    }),
  );

it('agrees with a whole scan as owners come, go, are replaced and form cycles', () => {
  const name = fc.constantFrom('a', 'b', 'c', 'd', 'unreported');
  const step = fc.tuple(fc.constantFrom('put', 'put', 'replace', 'remove'), name, fc.option(name, { nil: undefined }));
  const isReported = ({ name }) => name !== 'unreported';
  const agrees = (batches) => {
    const graph = new Graph();
    const tracker = new TopLevelTracker(graph, isReported);
    const held = new Map();
    for (const batch of batches) {
      for (const [verb, name, owner] of batch) {
        if (verb === 'remove') graph.remove(owned(name).key);
        else graph.put(owned(name, owner, verb === 'put' ? name : 'another'));
      }
      for (const [key, resource] of tracker.takeChanges()) held.set(key, resource);
      expect(new Set([...held.values()].filter(Boolean))).toEqual(
        new Set(topLevel(graph, [...graph.resources()].filter(isReported))),
      );
    }
  };
  fc.assert(fc.property(fc.array(fc.array(step, { maxLength: 3 }), { minLength: 10 }), agrees), {
    seed: 8,
    numRuns: 300,
  });
});

it('looks at nothing but the object that changed', () => {
  const graph = new Graph();
  const tracker = new TopLevelTracker(graph, () => true);
  for (const name of ['owner', 'b', 'c']) graph.put(owned(name, name === 'owner' ? undefined : 'owner'));
  tracker.takeChanges();
  graph.put(owned('owner'));
  expect([...tracker.takeChanges().keys()]).toEqual(['ConfigMap/shop/owner']);
});

it('tells of a grandchild when a cycle closes above it', () => {
  const graph = new Graph();
  const tracker = new TopLevelTracker(graph, () => true);
  for (const [name, owner] of [['a'], ['b', 'a'], ['c', 'b']]) graph.put(owned(name, owner));
  tracker.takeChanges();
  graph.put(owned('a', 'b'));
  expect([...tracker.takeChanges().keys()]).toContain('ConfigMap/shop/c');
});
