import { STATUSES } from '../../model/status.ts';
import { SECOND } from '../../model/time.ts';
import { brief, listing } from '../../model/wording.ts';
import { type Answer, type Check, OUT_OF_MEMORY, outOfTime } from '../check.ts';
import type { LuaDefinition } from '../definition.ts';
import { CLOCK } from './clock.ts';
import { toLua54 } from './dialect.ts';
import { startMachine } from './machine.ts';
import { SHIMS } from './shims.ts';

/** Returns a function that runs one script, and gives: whether it read the clock, an error, a status and a message. */
const PROGRAM = `
local _G, table, string, math, coroutine = ...
${SHIMS}
${CLOCK}
local load, pcall, lower = load, pcall, string.lower
local modules = { _G = _G, table = table, os = os }
_G.table, _G.os, _G.package = table, os, { loaded = modules }
dofile, loadfile, warn = nil
function print() end
function require(name) return modules[name] or error("module " .. tostring(name) .. " is not available", 2) end
-- Text only: a binary chunk can break out of the interpreter.
function _G.load(chunk, name) return load(chunk, name, "t") end
loadstring = _G.load

local function answerOf(...)
  local result = select(-1, nil, ...)
  if result == nil then return end
  if type(result) ~= "table" then error("it returned a " .. type(result) .. ", not a table with a status", 0) end
  -- Argo CD decodes the table with Go's JSON reader, which ignores case.
  local fields = {}
  for key, value in next, result do fields[lower(rawtostring(key))] = value end
  local function text(value)
    if type(value) == "table" then error("its status and message must be text, not a table", 0) end
    return value ~= nil and rawtostring(plain(value)) or nil
  end
  return text(result.status or fields.status), text(result.message or fields.message)
end

return function(source, useOpenLibs, time, object)
  now, obj = time, object
  if useOpenLibs then
    for name, library in next, { string = string, math = math, coroutine = coroutine } do
      _G[name], modules[name] = library, library
    end
  else
    getmetatable("").__index = nil
  end
  local script, fault = load(source, "=script", "t")
  if not script then return nil, fault end
  local worked, status, message = pcall(function() return answerOf(script(join)) end)
  if status == "not enough memory" and not worked then error(status) end
  if worked then return readsClock and "yes", nil, status, message end
  return readsClock and "yes", joinable(status) and plain(status) or "it raised a " .. type(status)
end
`;

function failure(error: string): Answer {
  const library = /(?<=global '|module )(?:string|math)\b/.exec(error)?.[0];
  const hint = library ? `; as in Argo CD, ${library} needs useOpenLibs` : '';
  const located = error.replace(/^script:(\d+):/, 'line $1:').replace(/^\[string "\?"\]:\d+: /, '');
  return { outcome: 'error', error: `${brief(located, 250)}${hint}` };
}

function answerOf([error, word, message]: (string | undefined)[]): Answer {
  if (error !== undefined) return failure(error);
  if (!word) return { outcome: 'nothing' };
  const status = STATUSES.find((known) => known === word);
  if (status) return { outcome: 'status', status, message };
  return { outcome: 'error', error: `its status "${brief(word, 40)}" is none of ${listing(STATUSES, 6)}` };
}

/** Gives a function that readies one of Argo CD's health scripts. */
export async function startLua(): Promise<(definition: LuaDefinition) => Check> {
  const machine = await startMachine(PROGRAM);
  return ({ source, useOpenLibs }) => {
    const script = toLua54(source);
    return (object, { now, timeLimit }) => {
      const ending = machine([script, useOpenLibs, Math.floor(now / SECOND), object], timeLimit);
      if (ending.how === 'out-of-time') return outOfTime(timeLimit);
      if (ending.how === 'out-of-memory') return OUT_OF_MEMORY;
      const [readsClock, ...values] = ending.values;
      return { ...answerOf(values), readsClock: readsClock !== undefined };
    };
  };
}
