import { STRUGGLE } from '../judge/patience.ts';
import { SECOND } from '../model/time.ts';
import { DEFAULT_SETTINGS } from '../rules/settings.ts';

/** A Lua table in which each of the words is true. */
export function luaSet(words: readonly string[]): string {
  return `{ ${words.map((word) => `[${JSON.stringify(word)}] = true`).join(', ')} }`;
}

export const CONDITIONS = `
local function condition(name)
  local last = {}
  for _, entry in ipairs(status.conditions or {}) do
    if entry.type == name then last = entry end
  end
  return last
end

local function detail(entry)
  if entry.message and entry.message ~= "" then return ": " .. entry.message end
  return entry.reason and entry.reason ~= "" and ": " .. entry.reason or ""
end
`;

/**
 * What every exported script starts with. Argo CD's default sandbox has no `string` or `math`, so times and durations
 * are read by writing candidates and comparing. Messages never hold the time: each change of one rewrites the Application.
 */
export function preamble(deadline: number): string {
  return `-- Written by: verdict export argocd
local DEADLINE = ${deadline === Infinity ? 'nil' : Math.ceil(deadline / SECOND)} -- seconds
local GRACE, STRUGGLE = ${DEFAULT_SETTINGS.grace / SECOND}, ${STRUGGLE / SECOND}

local os = require("os")
local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
local annotations = metadata.annotations or {}

local function health(word, message) return { status = word, message = message } end

-- These two count seconds as if UTC were the local zone, so the controller's zone does not matter.
local function now() return os.time(os.date("!*t")) end
local function secondsOf(timestamp)
  local found, step = 0, 2147483648
  while step >= 1 do
    if os.date("%Y-%m-%dT%H:%M:%SZ", found + step) <= timestamp then found = found + step end
    step = step / 2
  end
  return found
end

local function later(a, b)
  if type(b) == "string" and (a == nil or b > a) then return b end
  return a
end

local function editedAt()
  local edited = metadata.creationTimestamp
  for _, write in ipairs(metadata.managedFields or {}) do
    if write.subresource ~= "status" and not (write.fieldsV1 or {})["f:status"] then edited = later(edited, write.time) end
  end
  return edited
end

-- The annotation kube-verdict/deadline, else the default. One that cannot be read here means none.
local function deadline(default)
  local text = annotations["kube-verdict/deadline"]
  if text == nil then return default end
  if text == "none" then return nil end
  for n = 0, 3600 do
    if text == n .. "s" then return n end
    if text == n .. "m" or text == n .. "m0s" then return n * 60 end
    if text == n .. "h" then return n * 3600 end
    if text == n .. "d" then return n * 86400 end
    local hours = (n - n % 60) / 60 .. "h" .. n % 60 .. "m"
    if text == hours or text == hours .. "0s" then return n * 60 end
  end
  return nil
end

local function hasLasted(since, seconds)
  return since ~= nil and seconds ~= nil and now() - secondsOf(since) >= seconds
end

local function waiting(message, since, seconds, advice)
  if not hasLasted(since, seconds) then return health("Progressing", message) end
  return health("Degraded", message .. " (no progress for " .. seconds .. "s)." .. (advice and " " .. advice or ""))
end
`;
}
