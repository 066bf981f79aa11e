import type { Resource } from '../../../model/resource.ts';
import { count } from '../../../model/wording.ts';
import type { Finding } from '../../finding.ts';
import { editFix } from '../../fixes.ts';
import type { KindConventions } from '../../generic/conventions.ts';
import type { Signal } from '../../generic/signal.ts';

// Short ways to say what many entries say.

export function kindsIn(group: string, ...kinds: string[]): string[] {
  return kinds.map((kind) => `${kind}.${group}`);
}

/** A `fix` that is an edit to the object, or to whatever manages it. */
export function fixIn(instruction: string): NonNullable<KindConventions['fix']> {
  return (resource, context) => editFix(instruction, resource, context);
}

/** For `pausedBy`: names the first of the annotations that has the given value. */
export function annotationPause({ metadata }: Resource, values: Record<string, string>): string | undefined {
  const key = Object.keys(values).find((name) => metadata.annotations?.[name] === values[name]);
  return key && `the annotation ${key}`;
}

/** An `amend` for kinds that are only ever paused short of what was asked for, such as for an approval. */
export function markUndelivered(finding: Finding): Finding {
  return finding.state === 'suspended' ? { ...finding, undelivered: true } : finding;
}

export function readyCount(ready: number, wanted: number, noun: string): Signal {
  const enough = wanted === 0 ? 'idle' : 'ready';
  return { level: ready < wanted ? 'unready' : enough, source: `${ready} of ${count(wanted, noun)} ready` };
}
