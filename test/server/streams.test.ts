import { PassThrough } from 'node:stream';
import { expect, it, onTestFinished } from 'vitest';
import { ChangeLog } from '../../src/server/change-log.ts';
import { Streams } from '../../src/server/streams.ts';
import { eventsOf } from '../support/serving.ts';

function open(streams, lastId) {
  const reader = new PassThrough();
  onTestFinished(() => void reader.destroy());
  return { reader, ended: streams.serve(reader, lastId) };
}

async function caughtUp(streams, lastId) {
  const events = eventsOf(open(streams, lastId).reader);
  await expect.poll(() => events.at(-1)?.name, { interval: 5 }).toBe('synced');
  return { id: events.at(-1).id, heard: events.slice(1, -1).map(({ name, data }) => data[0] ?? name) };
}

it('resumes with just what was missed, and starts over where it cannot', async () => {
  const log = new ChangeLog();
  const streams = new Streams([], log);
  const first = await caughtUp(streams);
  expect(first.heard).toEqual(['reset']);
  for (const id of ['a', 'b']) log.append('removed', [id]);
  const second = await caughtUp(streams, first.id);
  expect(second.heard).toEqual(['a', 'b']);
  for (const foreign of [new ChangeLog().idAt(0), log.idAt(99), 'nonsense'])
    expect((await caughtUp(streams, foreign)).heard).toEqual(['reset']);

  for (let count = 0; count < 10_000; count += 1) log.append('removed', [`${count}`]);
  expect((await caughtUp(streams, first.id)).heard).toEqual(['reset']);
  const third = await caughtUp(streams, second.id);
  expect(third.heard).toEqual(Array.from({ length: 10_000 }, (_, count) => `${count}`));
  log.startOver();
  expect((await caughtUp(streams, third.id)).heard).toEqual(['reset']);
});

it('drops a reader that has stopped reading, holds little for it, and serves the others', async () => {
  const log = new ChangeLog();
  const streams = new Streams([], log, { heartbeat: 60_000, patience: 500 });
  const [stalled, quick] = [open(streams, log.idAt(0)), open(streams, log.idAt(0))];
  const events = eventsOf(quick.reader);
  for (let count = 0; count < 5000; count += 1) log.append('removed', ['x'.repeat(200)]);
  await expect.poll(() => events.filter(({ name }) => name === 'removed').length, { interval: 5 }).toBe(5000);
  expect(stalled.reader.writableLength).toBeLessThan(100_000);
  await stalled.ended;
  expect(streams).toMatchObject({ readers: 1, dropped: 1 });
  quick.reader.destroy();
  await quick.ended;
  expect(streams).toMatchObject({ readers: 0, dropped: 1 });
});
