/** Makes Lua 5.4's libraries behave as gopher-lua's do. It leaves the local `join`, which `toLua54` relies on. */
export const SHIMS = `
local type, error, next, select, setmetatable, getmetatable = type, error, next, select, setmetatable, getmetatable
local format, gsub, concat, sort, insert, remove = string.format, string.gsub, table.concat, table.sort, table.insert, table.remove
local rawtostring, rawtonumber, unpack, tointeger, modf = tostring, tonumber, table.unpack, math.tointeger, math.modf

local function plain(value)
  if type(value) ~= "number" then return value end
  if tointeger(value) then return format("%d", value) end
  if value ~= value then return "NaN" end
  if value == 1 / 0 or value == -1 / 0 then return value > 0 and "+Inf" or "-Inf" end
  for digits = 15, 17 do
    local text = format("%." .. digits .. "g", value)
    if rawtonumber(text) == value then return text end
  end
end
local function whole(value)
  local number = rawtonumber(value)
  return number and tointeger((modf(number))) or value
end
function tostring(value) return rawtostring(plain(value)) end
function tonumber(value, base)
  if base == nil or base == 10 or type(value) ~= "string" then return rawtonumber(value) end
  return rawtonumber(value, base)
end

local function joinable(value) return type(value) == "string" or type(value) == "number" end
local function joins(value) return type(value) == "table" and (getmetatable(value) or {}).__concat end
local Joining = {
  __concat = function(left, held)
    local right = held[1]
    if joinable(left) and joinable(right) then return plain(left) .. plain(right) end
    if joins(left) or joins(right) then return left .. right end
    error("attempt to concatenate a " .. (joinable(left) and type(right) or type(left)) .. " value", 2)
  end,
}
local join = setmetatable({}, { __concat = function(_, right) return setmetatable({ right }, Joining) end })

-- Lua's own order of keys differs from one process to the next.
local function inOrder(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if joinable(a) then return a < b end
  return rawtostring(a) < rawtostring(b)
end
local function needTable(value, name)
  if type(value) ~= "table" then error("bad argument #1 to " .. name .. " (table expected, got " .. type(value) .. ")", 3) end
end
function pairs(map)
  needTable(map, "pairs")
  local keys, index = {}, 0
  for key in next, map do keys[#keys + 1] = key end
  sort(keys, inOrder)
  return function()
    repeat index = index + 1 until keys[index] == nil or map[keys[index]] ~= nil
    if keys[index] ~= nil then return keys[index], map[keys[index]] end
  end, map
end
local rawipairs = ipairs
function ipairs(list) needTable(list, "ipairs") return rawipairs(list) end

_G.unpack, _VERSION = unpack, "Lua 5.1"
function table.getn(list) needTable(list, "getn") return #list end
function table.maxn(list)
  local most = 0
  for key in next, list do if type(key) == "number" and key > most then most = key end end
  return most
end
function table.concat(list, separator, first, last)
  needTable(list, "concat")
  local texts = {}
  for index = 1, #list do texts[index] = plain(list[index]) end
  last = whole(last)
  return concat(texts, plain(separator), whole(first), last and last < #texts and last or #texts)
end
function table.insert(list, ...)
  needTable(list, "insert")
  if select("#", ...) < 2 then return insert(list, ...) end
  local position, value = ...
  position = whole(position)
  if position < 1 or position > #list then list[position] = value else insert(list, position, value) end
end
function table.remove(list, position)
  needTable(list, "remove")
  position = whole(position) or #list
  if position >= 1 and position <= #list then return remove(list, position) end
  return nil
end
-- Go sorts a short list by insertion, which is stable and accepts a comparison such as >=.
function table.sort(list, before)
  needTable(list, "sort")
  if #list > 12 or not before then return sort(list, before) end
  for last = 2, #list do
    for at = last, 2, -1 do
      if not before(list[at], list[at - 1]) then break end
      list[at], list[at - 1] = list[at - 1], list[at]
    end
  end
end

for _, name in rawipairs({ "sub", "rep", "byte" }) do
  local raw = string[name]
  string[name] = function(text, first, last) return raw(plain(text), whole(first), whole(last)) end
end
string.gfind, string.dump = string.gmatch, nil
function string.gsub(text, pattern, replacement, most)
  if type(replacement) == "string" then
    replacement = gsub(replacement, "%%([^%d]?)(%d?)", function(other, digit)
      if other ~= "%" and (other ~= "" or digit == "") then return "%%" .. other .. digit end
    end)
  end
  return gsub(plain(text), pattern, plain(replacement), whole(most))
end
function string.format(template, ...)
  local values, count, index = { ... }, select("#", ...), 0
  return (gsub(template, "%%([-+ #0]*%d*%.?%d*)(.)", function(flags, verb)
    if verb == "%" then return "%" end
    index = index + 1
    if index > count then return "%!" .. verb .. "(MISSING)" end
    local value = values[index]
    if verb:find("[dicxXo]") and tointeger(whole(value) or 0.5) then return format("%" .. flags .. verb, whole(value)) end
    if verb:find("[eEfgG]") and rawtonumber(value) then return format("%" .. flags .. verb, value) end
    if verb == "q" then return format("%q", rawtostring(plain(value))) end
    return format("%" .. gsub(flags, "[+ #]", ""):gsub("^0+", "") .. "s", rawtostring(plain(value)))
  end))
end

function math.pow(base, power) return base ^ power end
function math.log10(number) return math.log(number, 10) end
function math.ldexp(fraction, power) return fraction * 2 ^ power end
math.mod, math.atan2 = math.fmod, math.atan
math.randomseed(0)
`;
