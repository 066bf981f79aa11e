import { type Fields, isFields, listAt } from '../../model/untrusted.ts';
import { NOT_NOW } from './field-signals.ts';
import { toWords } from './words.ts';

const DEEPEST = 3;
const MOST_PARTS = 200;

/** Records of past runs, copies of settings or of the status for another API version, and mirrors of what is outside the cluster. */
const NOT_A_PART =
  /\b(conditions|error|backups?|runs|attempts|jobs|events|results|outputs|revisions|versions|config(uration)?|parameters|values|at provider|v\d(alpha|beta)\d)$/;

export interface StatusPart {
  part: Fields;
  /** Its path, with a dot at the end. */
  prefix: string;
}

function partsIn({ part, prefix }: StatusPart): StatusPart[] {
  return Object.entries(part).flatMap(([key, value]): StatusPart[] => {
    if (typeof value !== 'object' || [NOT_NOW, NOT_A_PART].some((name) => name.test(toWords(key)))) return [];
    if (isFields(value)) return [{ part: value, prefix: `${prefix}${key}.` }];
    return listAt(value).flatMap((item, index) =>
      isFields(item) ? { part: item, prefix: `${prefix}${key}[${index}].` } : [],
    );
  });
}

/** The objects inside a status, such as its components or listeners, nearest first. */
export function nestedParts(status: Fields): StatusPart[] {
  const parts: StatusPart[] = [];
  let level: StatusPart[] = [{ part: status, prefix: '' }];
  for (let depth = 0; depth < DEEPEST; depth += 1) {
    level = level.flatMap(partsIn).slice(0, MOST_PARTS - parts.length);
    parts.push(...level);
  }
  return parts;
}
