interface Named {
  /** Shown as the rule of each verdict that it gives. */
  name: string;
  /** `group/Kind`, or `Kind` in the core group. It may be a glob. */
  pattern: string;
}

export interface LuaDefinition extends Named {
  language: 'lua';
  source: string;
  useOpenLibs: boolean;
}

export interface CelDefinition extends Named {
  language: 'cel';
  current: string;
  inProgress?: string;
  failed?: string;
  message?: string;
}

/** One of a user's rules, as written. */
export type Definition = LuaDefinition | CelDefinition;

/** The pattern for every kind of the core group: `*` would match the kinds of all groups. */
export const CORE_KINDS = '/*';
