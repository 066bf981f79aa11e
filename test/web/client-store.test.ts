import { expect, it } from 'vitest';
import { ClientStore } from '../../src/web/client-store.ts';

it('vouches for nothing between a reset and the end of the new state', () => {
  const store = new ClientStore();
  const statusesAfter = (name, data = {}) => {
    store.receive({ name, data });
    return store.summaries().map(({ status }) => status);
  };
  statusesAfter('objects', [{ id: 'web', status: 'Healthy' }]);
  expect(statusesAfter('synced')).toEqual(['Healthy']);
  expect(statusesAfter('reset')).toEqual(['Unknown']);
  expect(statusesAfter('objects', [{ id: 'web', status: 'Degraded' }])).toEqual(['Unknown']);
  expect(statusesAfter('synced')).toEqual(['Degraded']);
});
