import { createContext } from 'preact';
import { type Ref, refKey } from '../model/ref.ts';
import type { UrlState } from './url-state.ts';

/** What every part of the page may need to know. */
export interface PageState {
  urlState: UrlState;
  now(context: string): number;
  /** Whether a whole cluster is out of sight. */
  isStale(context: string): boolean;
  hasSeveralContexts: boolean;
  /** Left out of names, because no other namespace is watched. */
  onlyNamespace?: string;
}

export const PageContext = createContext<PageState>({
  urlState: {},
  now: Date.now,
  isStale: () => true,
  hasSeveralContexts: false,
});

export function selecting({ hasSeveralContexts }: PageState, context: string, ref: Ref): UrlState {
  return { object: refKey(ref), of: hasSeveralContexts ? context : '' };
}

export function isSelected({ urlState }: PageState, context: string, ref: Ref): boolean {
  return urlState.object !== undefined && urlState.object === refKey(ref) && (urlState.of ?? context) === context;
}
