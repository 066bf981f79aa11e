import { expect, test } from 'vitest';
import { Graph } from '../../src/graph/graph.ts';
import { resourceOf } from '../../src/graph/resource-of.ts';

test('the objects in a scope stay sorted and current as they come and go', () => {
  const graph = new Graph();
  const [a, b] = ['a', 'b'].map((name) =>
    resourceOf({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace: 'shop' } }),
  );
  const seen = () => ['shop', undefined].map((namespace) => graph.inScope({ group: '', kind: 'Pod', namespace }));
  graph.put(b);
  expect(seen()).toEqual([[b], [b]]);
  graph.put(a);
  expect(seen()).toEqual([
    [a, b],
    [a, b],
  ]);
  graph.remove(b.key);
  expect(seen()).toEqual([[a], [a]]);
});
