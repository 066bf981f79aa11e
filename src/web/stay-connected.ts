import { SECOND } from '../model/time.ts';
import { fetchApi } from './api.ts';
import type { ClientStore, StreamEvent } from './client-store.ts';

/** More than two of the server's heartbeats. */
const LONGEST_SILENCE = 12 * SECOND;

/** EventSource cannot send a token, and does not notice a connection that has gone silent. */
async function readFrames(
  body: ReadableStream<BufferSource>,
  onFrame: (fields: Map<string, string>) => void,
): Promise<void> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (rest + chunk.value).split('\n\n');
    rest = frames.pop() ?? '';
    for (const frame of frames) {
      const fields = frame.split('\n').map((line): [string, string] => {
        const colon = line.indexOf(':');
        return [line.slice(0, colon), line.slice(colon + 2)];
      });
      onFrame(new Map(fields));
    }
  }
}

/** Fills the store from the stream of changes, resuming whenever it breaks, until the server asks for a token. */
export async function stayConnected(store: ClientStore): Promise<void> {
  let lastId = '';
  for (;;) {
    const over = new AbortController();
    const hangUp = (): void => over.abort();
    let watchdog = setTimeout(hangUp, LONGEST_SILENCE);
    // A browser opens only six connections to one server, so a hidden tab gives its own up.
    document.addEventListener('visibilitychange', () => document.hidden && hangUp(), { signal: over.signal });
    try {
      const { status, ok, body } = await fetchApi('changes', over.signal, { 'last-event-id': lastId });
      if (status === 401) return store.setConnection('locked');
      if (ok && body) {
        await readFrames(body, (fields) => {
          clearTimeout(watchdog);
          watchdog = setTimeout(hangUp, LONGEST_SILENCE);
          lastId = fields.get('id') ?? lastId;
          store.receive({ name: fields.get('event'), data: JSON.parse(fields.get('data') ?? '') } as StreamEvent);
        });
      }
    } catch {
      // However it ended, the connection is lost, which the page says.
    } finally {
      clearTimeout(watchdog);
      hangUp();
    }
    store.setConnection(document.hidden ? 'connecting' : 'lost');
    await new Promise((resolve) =>
      document.hidden
        ? document.addEventListener('visibilitychange', resolve, { once: true })
        : setTimeout(resolve, SECOND),
    );
  }
}
