/** What an apply would change, object by object, with no Secret value in it. */

import { structuredPatch } from 'diff';
import { flagBefore, isCredential, MASK } from '../../model/redact.ts';
import { type Ref, refOf } from '../../model/ref.ts';
import { at, type Fields, fieldsAt, isFields, textAt } from '../../model/untrusted.ts';
import { listing } from '../../model/wording.ts';
import type { Mask } from '../../objects/mask.ts';
import { type Manifest, tasksOf } from '../../plan/plan.ts';
import { refOfManifest } from '../../plan/plan-contents.ts';
import { dumpYaml } from '../../syntax/yaml.ts';
import type { ObjectToDelete } from '../prune/prune.ts';
import { findLive } from '../prune/remove.ts';
import { isLasting } from '../runner/hooks.ts';
import type { Session } from '../session.ts';
import { withLiveValues } from '../write/ignored-fields.ts';
import { place } from '../write/placement.ts';
import { type HookChange, hookKey, pairHooks } from './hook-diff.ts';
import { contentOf } from './inspect.ts';
import { readDeployedRendering } from './last-deployed.ts';
import type { Checked } from './preflight.ts';
import { type Preview, planLeftoverPrune } from './preview.ts';
import { WHY_STRANDED } from './takeovers.ts';

export interface Difference {
  ref: Ref;
  change:
    | 'create'
    | 'update'
    | 'recreate'
    | 'none'
    | 'hook'
    | 'changed-hook'
    | 'outdated'
    | 'pipe'
    | 'prune'
    | 'leftover';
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

/** `other` is the same part of the other side. A change that the mask would hide is marked with this `side`. */
function masked(value: unknown, other: unknown, side: string, mask: Mask, name = ''): unknown {
  if (Array.isArray(value)) {
    const others = Array.isArray(other) ? other : [];
    // Entries of `env` move when one is added.
    const byName = new Map(others.map((item, index) => [textAt(item, 'name') ?? index, item]));
    return value.map((item, index) =>
      masked(item, byName.get(textAt(item, 'name') ?? index), side, mask, flagBefore(value, index)),
    );
  }
  if (isFields(value)) {
    const nameFor = (key: string): string => (key === 'value' ? (textAt(value, 'name') ?? key) : key);
    const entries = Object.entries(value).map(([key, item]) => [
      key,
      masked(item, at(other, key), side, mask, nameFor(key)),
    ]);
    return Object.fromEntries(entries);
  }
  if (typeof value !== 'string' || /^\*{3}( \(\w+\))?$/.test(value)) return value;
  const hide = (text: string): string => (isCredential(name, text) ? MASK : mask.text(text));
  if (typeof other !== 'string' || other === value) return hide(value);
  const hiddenLines = new Map(other.split('\n').map((line) => [hide(line), line]));
  const changesUnseen = value.split('\n').some((line) => (hiddenLines.get(hide(line)) ?? line) !== line);
  return changesUnseen || hide(other) === hide(value) ? hide(value).replace(/\n?$/, ` (${side})$&`) : hide(value);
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
  return dumpYaml(masked(content, other, side, mask));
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

/** A hook that is made afresh. One that no revision has recorded, as in an adoption, is compared with the live one. */
function diffHook({ mask }: Session, ref: Ref, { before, after }: HookChange, live?: Manifest): Difference {
  const lines = unifiedDiff(before ?? (live && (within(live, after) as Manifest)), after, mask);
  if (lines.length === 0) return { ref, change: 'hook', lines };
  return { ref, change: 'changed-hook', remark: before || live ? 'would run' : 'new, would run', lines };
}

/** The hooks that this apply would record for a rollback, a failure or a delete, and those that it would forget. */
function diffIdleHooks({ mask }: Session, idle: readonly HookChange[]): Difference[] {
  return idle.flatMap(({ before, after, events }): Difference[] => {
    const manifest = after ?? before;
    const later = events.filter((event) => event !== 'install');
    const lines = later.length > 0 ? unifiedDiff(before, after, mask) : [];
    if (!manifest || lines.length === 0) return [];
    const remark = after ? `runs on ${listing(later, later.length)}` : 'no longer in the source';
    return [{ ref: refOfManifest(manifest), change: 'changed-hook', remark, lines }];
  });
}

function diffObject(session: Session, { object, inspection, unchecked }: Checked, live?: Manifest): Difference {
  const ref = refOfManifest(object.manifest);
  if (inspection?.change === 'none' && !inspection.isOutdated) return { ref, change: 'none', lines: [] };
  const result = inspection?.result ?? object.manifest;
  const after = live && object.ignore ? withLiveValues(result, live, object.ignore) : result;
  const before = inspection?.result || !live ? live : (within(live, after) as Manifest);
  const lines = unifiedDiff(before, after, session.mask);
  if (inspection?.isOutdated) return { ref, change: 'outdated', lines };
  const isSame = lines.length === 0 && (object.ignore || !inspection);
  const change = isSame ? 'none' : (inspection?.change ?? (live ? 'update' : 'create'));
  const remark = inspection?.immutable
    ? `${inspection.immutable.join(', ')} cannot be changed`
    : unchecked && `unchecked: ${unchecked}`;
  return { ref, change, remark, lines };
}

export async function diffObjects(session: Session, previewed: Preview): Promise<Difference[]> {
  const { checked, prunes, planned, plan } = previewed;
  const { toDelete, kept } = await planLeftoverPrune(session, previewed);
  const accepted = checked.filter(({ error }) => !error);
  const lives = await Promise.all(
    accepted.map(
      async ({ object, inspection }) => (inspection ?? (await findLive(session, refOfManifest(object.manifest))))?.live,
    ),
  );
  const deployed = await readDeployedRendering(session);
  // The mask must know every Secret before the first line is made.
  for (const live of [...lives, ...toDelete.map((each) => each.live)]) if (live) session.mask.learn(live);
  // Placed afresh, because the dry runs drop fields that the record still has.
  const hooks = pairHooks(deployed, await place(session, planned.compiled, planned.id));
  const written = accepted.map((each, index): Difference => {
    const { object, task, inspection } = each;
    const ref = refOfManifest(object.manifest);
    if (task.kind === 'pipe') return { ref, change: 'pipe', lines: [] };
    const isMadeAfresh = task.kind === 'hook' && (!isLasting(task) || inspection?.change === 'recreate');
    const hook = isMadeAfresh ? hooks.get(hookKey(task)) : undefined;
    return hook ? diffHook(session, ref, hook, lives[index]) : diffObject(session, each, lives[index]);
  });
  for (const task of tasksOf(plan)) if (task.kind === 'hook') hooks.delete(hookKey(task));
  const left = ({ owned, live }: Omit<ObjectToDelete, 'type'>, remark: string): Difference =>
    /\bIgnoreExtraneous\b/.test(textAt(live, 'metadata', 'annotations', COMPARE_OPTIONS) ?? '')
      ? { ref: refOf(owned), change: 'none', lines: [] }
      : { ref: refOf(owned), change: 'leftover', remark, lines: [] };
  return [
    ...written,
    ...(deployed ? diffIdleHooks(session, [...hooks.values()]) : []),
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
