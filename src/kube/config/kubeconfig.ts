import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { readTextFile } from '../../files/bytes/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { at, type Fields, fieldsAt, isFields, textAt } from '../../model/untrusted.ts';
import { parseYaml } from '../../syntax/yaml.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** A cluster, user or context, with the field names of a kubeconfig file. */
export interface KubeconfigEntry {
  fields: Fields;
  /** What its relative paths start from. */
  folder: string;
}

export interface Kubeconfig {
  /** Where it came from, for messages. */
  origin: string;
  currentContext: string | undefined;
  clusters: Map<string, KubeconfigEntry>;
  users: Map<string, KubeconfigEntry>;
  contexts: Map<string, KubeconfigEntry>;
}

const SECTIONS = { clusters: 'cluster', users: 'user', contexts: 'context' } as const;
type Section = keyof typeof SECTIONS;

/** YAML, JSON or either in base64, as when a CI secret is given in place of a path. No message may quote that. */
const CONTENT = /\b(?:apiVersion|clusters|users)(?:":|:\s)|^(?!\/)[A-Za-z\d+/\r\n]{200,}={0,2}\s*$/;

/** Reads the one file given, else the files in KUBECONFIG, else ~/.kube/config. The first to set a name wins. */
export async function loadKubeconfig(explicitPath: string | undefined, env: Environment): Promise<Kubeconfig> {
  const listed = env.KUBECONFIG || join(env.HOME || env.USERPROFILE || homedir(), '.kube', 'config');
  if (CONTENT.test(explicitPath || listed)) {
    const given = explicitPath ? 'The kubeconfig option' : 'KUBECONFIG';
    throw new InputError(`${given} holds the text of a kubeconfig; save that to a file, and give the file's path`);
  }
  const paths = explicitPath ? [explicitPath] : [...new Set(listed.split(delimiter).filter(Boolean))];
  const merged: Kubeconfig = {
    origin: paths.join(', '),
    currentContext: undefined,
    clusters: new Map(),
    users: new Map(),
    contexts: new Map(),
  };
  for (const path of paths) {
    const document = await readDocument(path, Boolean(explicitPath));
    merged.currentContext ??= nameAt(document, 'current-context');
    for (const section of Object.keys(SECTIONS) as Section[]) {
      for (const [name, entry] of entriesOf(document, section, path)) {
        if (!merged[section].has(name)) merged[section].set(name, entry);
      }
    }
  }
  return merged;
}

/** YAML reads an unquoted name such as `2024` as a number. */
export function nameAt(value: unknown, key: string): string | undefined {
  const found = at(value, key);
  return typeof found === 'number' ? String(found) : textAt(value, key);
}

async function readDocument(path: string, required: boolean): Promise<Fields> {
  const text = await readTextFile(path, `Cannot read the kubeconfig ${path}`).catch((error: Error) => {
    if (required || error.cause !== 'ENOENT') throw error;
    return '';
  });
  const document = parseYaml(text, path)[0] ?? {};
  if (!isFields(document) || (document.kind ?? 'Config') !== 'Config') {
    const hint = typeof document === 'string' ? '; if it is base64, decode it first' : '';
    throw new InputError(`${path} is not a kubeconfig: it should be a YAML or JSON object of kind Config${hint}`);
  }
  return document;
}

function entriesOf(document: Fields, section: Section, path: string): Map<string, KubeconfigEntry> {
  const items = document[section] ?? [];
  if (!Array.isArray(items)) throw new InputError(`In the kubeconfig ${path}, ${section} must be a list`);
  const entries = new Map<string, KubeconfigEntry>();
  for (const item of items) {
    const name = nameAt(item, 'name') ?? '';
    if (entries.has(name)) throw new InputError(`The kubeconfig ${path} has two ${section} named "${name}"`);
    entries.set(name, { fields: fieldsAt(item, SECTIONS[section]), folder: dirname(resolve(path)) });
  }
  return entries;
}
