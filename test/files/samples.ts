import { readObjects } from '../../src/files/read-objects.ts';
import { dumpYaml } from '../../src/syntax/yaml.ts';

export const pod = (name) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, annotations: { note: 'café – "}],{\\', script: '---\n```\n$ ls &\n- kind: x\n' } },
  spec: { containers: [{ name: 'a' }, { name: 'b' }] },
});
export const PODS = ['a', 'b', 'c', 'd'].map(pod);
export const list = (items) => ({ apiVersion: 'v1', items, kind: 'List', metadata: { resourceVersion: '' } });
export const pretty = (value) => `${JSON.stringify(value, null, 4)}\n`;
export const yaml = (value) => dumpYaml(value);
/** kubectl does not indent the items of a list. */
export const kubectlYaml = (value) =>
  dumpYaml(value).replace(/(?<=^items:\n)(?:(?: .*)?\n)+/m, (items) => items.replace(/^ {2}/gm, ''));

export const utf32 = (text) => Buffer.from(Uint32Array.from(text, (character) => character.codePointAt(0)).buffer);

export async function read(paths, options = {}) {
  const found = { objects: [], origins: [], warnings: [] };
  const onObject = (object, origin) => {
    found.objects.push(object);
    found.origins.push(origin);
  };
  await readObjects(paths, { onObject, onWarning: (warning) => found.warnings.push(warning), ...options });
  return found;
}

/** Reads content from standard input, in chunks of one size. */
export function readPiped(content, size = 65_536, options = {}) {
  const bytes = Buffer.from(content);
  async function* stdin() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return read(['-'], { stdin: stdin(), ...options });
}
