import { useEffect, useState } from 'preact/hooks';
import { SECOND } from '../model/time.ts';
import type { Detail } from '../wire/served.ts';
import { fetchApi } from './api.ts';

/** Events and children change without a word on the stream, which speaks only of top-level verdicts. */
const ASK_EVERY = 2 * SECOND;
const TIME_LIMIT = 8 * SECOND;

export type Answer = { detail: Detail; error?: undefined } | { detail?: undefined; error: string };

async function fetchDetail(object: string, context: string): Promise<Answer> {
  const [kind = '', namespace = '', ...name] = object.split('/');
  const path = [kind, name.join('/')].map(encodeURIComponent).join('/');
  try {
    const response = await fetchApi(
      `objects/${path}?${new URLSearchParams({ namespace, context })}`,
      AbortSignal.timeout(TIME_LIMIT),
    );
    const body = await response.json();
    if (response.ok) return { detail: body };
    return { error: response.status === 404 ? 'This object is deleted, or is not watched.' : String(body.error) };
  } catch {
    return { error: 'The Verdict server does not answer.' };
  }
}

/** Asks for an object by its key now and then, and at once when `hint` changes. */
export function useDetail(object: string, context: string, hint: unknown): Answer | undefined {
  const [answer, setAnswer] = useState<Answer>();
  useEffect(() => {
    let isWanted = true;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const refresh = async (): Promise<void> => {
      const fresh = await fetchDetail(object, context);
      if (!isWanted) return;
      setAnswer(fresh);
      timer = setTimeout(refresh, ASK_EVERY);
    };
    void refresh();
    return (): void => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [object, context, hint]);
  return answer;
}
