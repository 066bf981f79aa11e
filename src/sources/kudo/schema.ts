import * as v from 'valibot';
import { InputError } from '../../model/errors.ts';
import { isFields, textAt } from '../../model/untrusted.ts';
import { brief, didYouMean, listing } from '../../model/wording.ts';
import { parseYaml } from '../../syntax/yaml.ts';

/** KUDO reads an unquoted number or boolean, such as a version, as text. */
export const text = v.pipe(v.union([v.string(), v.number(), v.boolean()], 'must be text'), v.transform(String));
export const word = v.pipe(text, v.nonEmpty('must not be empty'));
export const flag = v.boolean('must be true or false');

export const listOf = <Item extends v.GenericSchema>(item: Item): v.ArraySchema<Item, string> =>
  v.array(item, 'must be a list');

export function notOneOf(options: readonly string[]): (issue: v.BaseIssue<unknown>) => string {
  return ({ input }) => `must be one of ${listing(options, 9)}${didYouMean(String(input), options)}`;
}

/** Reads a package's YAML file. Unknown keys are ignored, as in KUDO. */
export function readAs<Schema extends v.GenericSchema>(
  schema: Schema,
  source: string,
  file: string,
): v.InferOutput<Schema> {
  const documents = parseYaml(source, file);
  const [document = {}] = documents;
  if (documents.length > 1 || !isFields(document)) throw new InputError(`${file}: must be one YAML map`);
  const { success, output, issues } = v.safeParse(schema, document, { abortEarly: true });
  if (success) return output;
  const [{ path = [], type, input, message }] = issues;
  // A list's item is easier to find by its name.
  const steps = path.map(({ key, value }) =>
    typeof key === 'number' ? `[${textAt(value, 'name') ?? key}]` : `.${key}`,
  );
  const notMap = type === 'object' || type === 'record' ? 'must be a map' : message;
  const problem = input === undefined || input === null ? 'is missing' : notMap;
  throw new InputError(`${file}: ${brief(steps.join('').slice(1))} ${problem}`);
}
