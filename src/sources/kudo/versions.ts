const VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-([\w.-]+))?(?:\+.*)?$/;

/** Semantic versions, where `1.2` is `1.2.0`. Undefined when either is none. */
export function compareVersions(a: string, b: string): number | undefined {
  const first = VERSION.exec(a);
  const second = VERSION.exec(b);
  if (first === null || second === null) return undefined;
  const byNumber = [1, 2, 3].map((part) => Number(first[part] ?? 0) - Number(second[part] ?? 0)).find(Boolean);
  return byNumber ?? comparePrereleases(first[4], second[4]);
}

function comparePrereleases(a: string | undefined, b: string | undefined): number {
  if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
  return a.localeCompare(b, 'en', { numeric: true });
}
