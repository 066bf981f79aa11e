import * as v from 'valibot';
import { readDocuments } from '../files/read-documents.ts';
import { InputError } from '../model/errors.ts';
import { parseDeadline, parseDuration } from '../model/time.ts';
import { didYouMean } from '../model/wording.ts';
import { REASONS } from '../rules/reasons.ts';

const CONFIG_VERSION = 1;

function parsed(
  parse: (text: string) => number | undefined,
  expectation: string,
): v.GenericSchema<string | number, number> {
  return v.pipe(
    v.union([v.string(), v.number()], expectation),
    v.transform((text) => parse(String(text))),
    v.number(expectation),
  );
}

/** An object that refuses unknown fields, as a misspelt one would silently do nothing. */
function fields<const Entries extends v.ObjectEntries>(
  entries: Entries,
): v.StrictObjectSchema<Entries, v.ErrorMessage<v.StrictObjectIssue>> {
  return v.strictObject(entries, ({ expected, input }) => {
    if (expected === 'never') return `is not a field${didYouMean(String(input), Object.keys(entries))}`;
    return input === undefined ? 'is required' : 'must be a map of fields';
  });
}

// A word processor's quotes are none to YAML, and no name holds them.
const text = v.pipe(
  v.string('must be text'),
  v.transform((given) => given.replace(/^[“”‘’](.*)[“”‘’]$/, '$1')),
);
const flag = v.boolean('must be true or false');
const deadline = parsed(parseDeadline, 'must be a duration such as 30s, 5m or 1h30m, or none');
const label = v.pipe(v.union([v.string(), v.number(), v.boolean()], 'must be text'), v.transform(String), text);

const MATCH = fields({
  kind: v.optional(text),
  name: v.optional(text),
  namespace: v.optional(text),
  labels: v.optional(v.record(text, label, 'must be a map of labels')),
  reason: v.optional(v.picklist(REASONS, ({ input }) => `is not a reason${didYouMean(String(input), REASONS)}`)),
});

const OVERRIDE = fields({
  match: MATCH,
  deadline: v.optional(deadline),
  lifecycle: v.optional(v.picklist(['task', 'service'], 'must be task or service')),
  ignore: v.optional(flag),
});

const CONFIG = fields({
  version: v.optional(
    v.literal(CONFIG_VERSION, `must be the number ${CONFIG_VERSION}; a later one needs a newer Verdict`),
  ),
  deadline: v.optional(deadline),
  grace: v.optional(parsed(parseDuration, 'must be a duration such as 30s, 5m or 1h30m')),
  strict: v.optional(flag),
  overrides: v.nullish(v.array(OVERRIDE, 'must be a list')),
  rules: v.nullish(
    v.array(v.string('must be a path; expressions go under healthCheckExprs'), 'must be a list of files'),
  ),
  healthCheckExprs: v.nullish(v.array(v.unknown(), 'must be a list')),
});

export type Config = v.InferOutput<typeof CONFIG>;

export async function readConfig(path: string): Promise<Config> {
  const [document = {}, ...more] = await readDocuments(path);
  if (more.length > 0)
    throw new InputError(`${path}: a config file holds one document, and this has ${more.length + 1}`);
  const result = v.safeParse(CONFIG, document);
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new InputError(`${path}: ${v.getDotPath(issue) ?? 'the file'} ${issue.message}`);
}
