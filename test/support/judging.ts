import { assess } from '../../src/index.ts';
import { parseYaml } from '../../src/syntax/yaml.ts';

export const NOW = new Date('2026-09-15T12:00:00Z');

/** The time so many seconds before NOW, as Kubernetes writes it. */
export const ago = (seconds) => new Date(NOW.getTime() - seconds * 1000).toISOString().replace('.000', '');

/** The verdict on the first of the objects, which may be YAML text, at NOW. It may be owned by one of the others. */
export function judge(objects, options = {}) {
  const parsed = [objects].flat().flatMap((item) => (typeof item === 'string' ? parseYaml(item, 'test') : item));
  const [{ apiVersion, kind, metadata }] = parsed;
  const targets = [{ apiVersion, kind, namespace: metadata.namespace, name: metadata.name }];
  const aimed = parsed.map((item) =>
    item?.kind === 'Snapshot' && item.targets?.length === 0 ? { ...item, targets } : item,
  );
  const level = assess(aimed, { now: NOW, ...options }).resources;
  for (const verdict of level) {
    if (verdict.kind === kind && verdict.name === metadata.name) return verdict;
    level.push(...verdict.children);
  }
  throw new Error(`No verdict on ${kind}/${metadata.name}`);
}

/** The status, with the patience of one that is Progressing: `Progressing slow`. */
export const outcome = ({ status, patience }) => (patience ? `${status} ${patience}` : status);

export const blamed = ({ cause }) => cause && `${cause.kind}/${cause.name}`;
