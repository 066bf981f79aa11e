import { expect, it, onTestFinished, vi } from 'vitest';
import { ServerClock } from '../../src/kube/http/server-clock.ts';

const NOW = Date.UTC(2030, 0, 1);

it.for([
  ['keeps the local clock when the two nearly agree', NOW + 1000, NOW, 0],
  ['does not take a slow answer for a slow clock', NOW - 8000, NOW - 8000, 0],
  ['follows a server that is ten minutes behind', NOW - 600_000, NOW, -599_500],
  ['ignores a date that it cannot read', Number.NaN, NOW, 0],
])('%s', ([, stamped, sent, offset]) => {
  vi.useFakeTimers({ now: NOW });
  onTestFinished(() => void vi.useRealTimers());
  const clock = new ServerClock();
  clock.observe(new Date(stamped).toUTCString(), sent, NOW);
  expect(clock.now() - NOW).toBe(offset);
});
