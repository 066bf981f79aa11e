import { BUILTINS } from './builtins.ts';
import { DICTS } from './dicts.ts';
import { ENCODINGS } from './encodings.ts';
import { LISTS } from './lists.ts';
import { LOGIC } from './logic.ts';
import { NUMBERS } from './numbers.ts';
import { REGEX } from './regex.ts';
import type { TemplateFunction } from './signature.ts';
import { STRINGS } from './strings.ts';

export const FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map(
  [BUILTINS, STRINGS, NUMBERS, LISTS, DICTS, LOGIC, ENCODINGS, REGEX].flatMap((group) => Object.entries(group)),
);
