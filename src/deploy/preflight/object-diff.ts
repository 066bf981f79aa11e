/** What an apply would change, object by object, with no Secret value in it. */

import { structuredPatch } from 'diff';
import { type Ref, refOf } from '../../model/ref.ts';
import { type Fields, fieldsAt, isFields, textAt } from '../../model/untrusted.ts';
import type { Manifest } from '../../plan/plan.ts';
import { refOfManifest } from '../../plan/plan-contents.ts';
import { dumpYaml } from '../../syntax/yaml.ts';
import { MASK, type Mask } from '../mask.ts';
import type { ObjectToDelete } from '../prune/prune.ts';
import { findLive } from '../prune/remove.ts';
import { runsToEnd } from '../runner/hooks.ts';
import type { Session } from '../session.ts';
import { withLiveValues } from '../write/ignored-fields.ts';
import { contentOf } from './inspect.ts';
import type { Checked } from './preflight.ts';
import { type Preview, planLeftoverPrune } from './preview.ts';
import { WHY_STRANDED } from './takeovers.ts';

export interface Difference {
  ref: Ref;
  change: 'create' | 'update' | 'recreate' | 'none' | 'hook' | 'pipe' | 'prune' | 'leftover';
  /** Why it is unchecked, must be recreated, or is left in place. */
  remark?: string;
  /** The hunks of a unified diff. */
  lines: string[];
}

const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const OPEN_IN_SECRET = ['apiVersion', 'kind', 'metadata', 'type', 'immutable'];
/** Past this many changed lines, finding the shortest diff would take too long. */
const MOST_EDITS = 4000;

function masked(value: unknown, mask: Mask): unknown {
  if (typeof value === 'string') return mask.text(value);
  if (Array.isArray(value)) return value.map((item) => masked(item, mask));
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, masked(item, mask)]));
}

function toMaskedYaml(object: Manifest | undefined, other: Manifest | undefined, side: string, mask: Mask): string {
  if (!object) return '';
  const content: Fields = structuredClone(contentOf(object));
  delete fieldsAt(content, 'metadata', 'annotations')[LAST_APPLIED];
  if (object.kind === 'Secret') {
    // One that the server has yet to check may hold its values anywhere, as under a misspelt `stringData`.
    for (const [field, value] of Object.entries(content))
      if (!OPEN_IN_SECRET.includes(field) && !(field === 'data' && isFields(value))) content[field] = MASK;
    const data = fieldsAt(content, 'data');
    const others = fieldsAt(other, 'data');
    for (const key of Object.keys(data))
      data[key] = key in others && others[key] !== data[key] ? `${MASK} (${side})` : MASK;
  }
  return dumpYaml(masked(content, mask));
}

function unifiedDiff(before: Manifest | undefined, after: Manifest | undefined, mask: Mask): string[] {
  const old = toMaskedYaml(before, after, 'before', mask);
  const fresh = toMaskedYaml(after, before, 'after', mask);
  const patch = structuredPatch('', '', old, fresh, '', '', { context: 3, maxEditLength: MOST_EDITS });
  const signed = (sign: string, text: string): string[] =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => sign + line);
  if (!patch) return [...signed('-', old), ...signed('+', fresh)];
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldLines === 0 ? 0 : oldStart},${oldLines} +${newLines === 0 ? 0 : newStart},${newLines} @@`,
    ...lines,
  ]);
}

/** Of the live object, only the fields that the manifest has: with no dry run, defaults would look removed. */
function within(live: unknown, wanted: unknown): unknown {
  if (Array.isArray(live) && Array.isArray(wanted)) return live.map((item, index) => within(item, wanted[index]));
  if (!isFields(live) || !isFields(wanted)) return live;
  return Object.fromEntries(
    Object.keys(wanted)
      .filter((key) => key in live)
      .map((key) => [key, within(live[key], wanted[key])]),
  );
}

async function diffObject(session: Session, { object, task, inspection, unchecked }: Checked): Promise<Difference> {
  const ref = refOfManifest(object.manifest);
  if (task.kind === 'pipe') return { ref, change: 'pipe', lines: [] };
  if (task.kind === 'hook' && (runsToEnd(task) || inspection?.change === 'recreate'))
    return { ref, change: 'hook', lines: [] };
  const live = inspection ? inspection.live : (await findLive(session, ref))?.live;
  if (live) session.mask.learn(live);
  const result = inspection?.result ?? object.manifest;
  const after = live && object.ignore ? withLiveValues(result, live, object.ignore) : result;
  const before = inspection?.result || !live ? live : (within(live, after) as Manifest);
  const lines = unifiedDiff(before, after, session.mask);
  const isSame = inspection?.change === 'none' || (lines.length === 0 && (object.ignore || !inspection));
  const change = isSame ? 'none' : (inspection?.change ?? (live ? 'update' : 'create'));
  const remark = inspection?.immutable
    ? `${inspection.immutable.join(', ')} cannot be changed`
    : unchecked && `unchecked: ${unchecked}`;
  return { ref, change, remark, lines };
}

export async function diffObjects(session: Session, previewed: Preview): Promise<Difference[]> {
  const { checked, prunes } = previewed;
  const { toDelete, kept } = await planLeftoverPrune(session, previewed);
  for (const { live } of toDelete) session.mask.learn(live);
  const written = await Promise.all(checked.filter(({ error }) => !error).map((each) => diffObject(session, each)));
  const left = ({ owned, live }: Omit<ObjectToDelete, 'type'>, remark: string): Difference =>
    /\bIgnoreExtraneous\b/.test(textAt(live, 'metadata', 'annotations', COMPARE_OPTIONS) ?? '')
      ? { ref: refOf(owned), change: 'none', lines: [] }
      : { ref: refOf(owned), change: 'leftover', remark, lines: [] };
  return [
    ...written,
    ...toDelete.map(
      ({ owned, live }): Difference =>
        prunes
          ? { ref: refOf(owned), change: 'prune', lines: unifiedDiff(live, undefined, session.mask) }
          : left({ owned, live }, 'deleted only with --prune'),
    ),
    ...kept.map((each) => left(each, each.why)),
    ...previewed.stranded.map((ref): Difference => ({ ref, change: 'leftover', remark: WHY_STRANDED, lines: [] })),
  ];
}
