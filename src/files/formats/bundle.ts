import { type GroupKind, groupKindOf } from '../../model/ref.ts';
import { latest, timeOf } from '../../model/time.ts';
import type { Fields } from '../../model/untrusted.ts';
import type { ReadList } from '../object-sink.ts';
import { captureTime, lastActivity } from './capture-time.ts';
import { CLUSTER_INFO, scopesInStream } from './cluster-info.ts';
import type { BundleFormat, FileRole } from './format.ts';
import { INSIGHTS } from './insights.ts';
import { LogTails } from './log-tails.ts';
import { MUST_GATHER } from './must-gather.ts';
import { SUPPORT_BUNDLE } from './support-bundle.ts';

/** The first that knows a path decides its role. */
const FORMATS = [SUPPORT_BUNDLE, MUST_GATHER, INSIGHTS, CLUSTER_INFO];

export interface CompleteList extends GroupKind {
  namespace?: string;
}

/** What a bundle tells beside its objects. */
export interface Bundle {
  capturedAt?: number;
  completeLists: CompleteList[];
  logs: LogTails;
}

/** A file whose path fits a layout. */
export interface KnownFile {
  path: string;
  format: BundleFormat;
  role: FileRole;
}

export function knownFile(path: string): KnownFile | undefined {
  for (const format of FORMATS) {
    const role = format.roleOf(path);
    if (role) return { path, format, role };
  }
  return undefined;
}

/**
 * Collects what files say as they pass. An archive has them in any order, and a repository may have a path that looks
 * the same, so nothing counts until the end shows which folders are bundles.
 */
export class BundleCollector {
  readonly logs = new LogTails();
  readonly #roots = new Map<string, BundleFormat>();
  readonly #lists: { file?: KnownFile; list: CompleteList }[] = [];
  readonly #guessedTimes: (number | undefined)[] = [];
  #lastActivity: number | undefined;
  #statedTime: number | undefined;
  #sawStream = false;

  /** `name` also has the archive's own name in it. */
  addPath(path: string, name: string): void {
    for (const format of FORMATS) {
      const root = format.marker.exec(path)?.index;
      if (root === undefined || this.#roots.has(path.slice(0, root))) continue;
      this.#roots.set(path.slice(0, root), format);
      const [, day, ...time] = format.timeInName?.exec(name) ?? [];
      if (day) this.#guessedTimes.push(timeOf(`${day}T${time.join(':')}Z`));
    }
  }

  /** The format of the bundle that a path is in. */
  formatAround(path: string): BundleFormat | undefined {
    for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) {
      const format = this.#roots.get(path.slice(0, end));
      if (format) return format;
    }
    return undefined;
  }

  addObject(object: Fields): void {
    this.#lastActivity = latest([this.#lastActivity, lastActivity(object)]);
  }

  addStartTime(time: number | undefined): void {
    this.#statedTime = latest([this.#statedTime, time]);
  }

  /** The lists of a file that was read to its end. */
  addLists(lists: readonly ReadList[], file: KnownFile | undefined): void {
    const inStream = scopesInStream(lists);
    for (const [list, namespace] of inStream ?? []) this.#addList(list, namespace);
    // It is often piped straight in.
    if (inStream && !this.#sawStream) this.#guessedTimes.push(Date.now());
    this.#sawStream ||= inStream !== undefined;
    const [only] = lists;
    if (file?.role.holds !== 'objects' || !file.role.listOf || !only || lists.length > 1) return;
    this.#addList({ ...only, type: only.type ?? file.role.type }, file.role.listOf.namespace, file);
  }

  #addList({ type, isWhole, namespaces }: ReadList, namespace: string | undefined, file?: KnownFile): void {
    const isInScope = [...namespaces].every((found) => found === namespace);
    if (type && isWhole && isInScope) this.#lists.push({ file, list: { ...groupKindOf(type), namespace } });
  }

  /** Undefined if no input was a bundle. */
  finish(): Bundle | undefined {
    if (this.#roots.size === 0 && !this.#sawStream) return undefined;
    const lists = this.#lists.filter(({ file }) => !file || this.formatAround(file.path) === file.format);
    const clues = { lastActivity: this.#lastActivity, stated: this.#statedTime, guesses: this.#guessedTimes };
    return { capturedAt: captureTime(clues), completeLists: lists.map(({ list }) => list), logs: this.logs };
  }
}
