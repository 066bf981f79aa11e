/** Levels of nesting. The largest CustomResourceDefinitions have about 50. */
export const MAX_DEPTH = 200;

/** What YAML aliases may add to a text, beyond what it could hold without them. */
export const MAX_ALIASED_VALUES = 1_000_000;
export const MAX_ALIASED_CHARACTERS = 64 * 2 ** 20;

export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep`;
