import { createContext } from 'preact';
import { type Ref, refKey } from '../model/ref.ts';
import type { Place } from './place.ts';

/** What every part of the page may need to know. */
export interface Scene {
  place: Place;
  now(context: string): number;
  hasSeveralContexts: boolean;
  /** The namespace that goes without saying, as no other is watched. */
  onlyNamespace?: string;
}

export const SceneContext = createContext<Scene>({ place: {}, now: Date.now, hasSeveralContexts: false });

export function selecting({ hasSeveralContexts }: Scene, context: string, ref: Ref): Place {
  return { object: refKey(ref), of: hasSeveralContexts ? context : '' };
}

export function isSelected({ place }: Scene, context: string, ref: Ref): boolean {
  return place.object === refKey(ref) && (place.of ?? context) === context;
}
