import { healthKeys } from '../../src/export/health-keys.ts';
import { startLua } from '../../src/scripts/lua/engine.ts';
import { NOW } from '../support/judging.ts';

const lua = await startLua();

// Argo CD's default sandbox: `os` only through require, with time and date. Any other global that is read is an error.
// Its clock is in the given zone, and as there, `!` counts only when no time is given.
const restriction = (offset) => `
local time, date = os.time, os.date
package.loaded.os = {
  time = function(fields) return fields and time(fields) - ${offset} or time() end,
  date = function(layout, at) return date(layout, at and at + ${offset} or time() + (layout == "!*t" and 0 or ${offset})) end,
}
local _ENV = setmetatable(
  { obj = obj, require = require, type = type, pairs = pairs, ipairs = ipairs, table = { insert = table.insert } },
  { __index = function(_, name) error("no global " .. name) end, __newindex = function(_, name) error("sets " .. name) end })
`;

/** What Argo CD would say of the object with the exported checks, or nothing if there is none for its kind. */
export function argoHealth(object, { now = NOW, offset = 0, ...options } = {}) {
  const group = object.apiVersion.includes('/') ? `${object.apiVersion.split('/')[0]}_` : '';
  const script = healthKeys(options)[`resource.customizations.health.${group}${object.kind}`];
  if (script === undefined) return undefined;
  const check = lua({ source: restriction(offset) + script, useOpenLibs: false });
  const answer = check(object, { now: now.getTime(), timeLimit: 20_000 });
  if (answer.outcome !== 'status') throw new Error(`${object.kind}: ${JSON.stringify(answer)}`);
  return answer;
}
