/** The local `os`: `time` and `date`, in UTC, at the time in the local `now`. It sets `readsClock` when that is used. */
export const CLOCK = `
local sub, now, readsClock = string.sub
local function clock() readsClock = true return now end

local MONTHS = { "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December" }
local DAYS = { "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday" }

-- Days since 1970. Counting from March puts the leap day last.
local function daysTo(year, month, day)
  year, month = year + (month - 3) // 12, (month - 3) % 12
  return year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719469
end

local function fieldsOf(time)
  local days, seconds = time // 86400, time % 86400
  local year, month = 1971 + days * 400 // 146097, 12
  while daysTo(year, 1, 1) > days do year = year - 1 end
  while daysTo(year, month, 1) > days do month = month - 1 end
  return {
    year = year, month = month, day = days - daysTo(year, month, 1) + 1,
    hour = seconds // 3600, min = seconds // 60 % 60, sec = seconds % 60,
    wday = (days + 4) % 7 + 1, yday = days - daysTo(year, 1, 1) + 1, isdst = false,
  }
end

local os = {}
function os.time(date)
  if date == nil then return clock() end
  local function field(name, default) return rawtonumber(date[name]) and whole(date[name]) or default end
  return daysTo(field("year", -1), field("month", -1), field("day", -1)) * 86400
    + field("hour", 12) * 3600 + field("min", 0) * 60 + field("sec", 0)
end
function os.date(layout, time)
  local at = fieldsOf(whole(time) or clock())
  layout = gsub(layout or "%c", "^!+", "")
  if sub(layout, 1, 2) == "*t" then return at end
  local function two(number) return format("%02d", number) end
  local month, day = MONTHS[at.month], DAYS[at.wday]
  local parts = {
    Y = format("%04d", at.year), y = two(at.year % 100), m = two(at.month), d = two(at.day), j = format("%03d", at.yday),
    H = two(at.hour), I = two((at.hour + 11) % 12 + 1), M = two(at.min), S = two(at.sec),
    B = month, b = sub(month, 1, 3), A = day, a = sub(day, 1, 3), w = at.wday - 1,
    p = at.hour < 12 and "AM" or "PM", P = at.hour < 12 and "am" or "pm", z = "+0000", Z = "UTC", ["%"] = "%",
  }
  for letter, spelling in next, { F = "%Y-%m-%d", T = "%H:%M:%S", X = "%H:%M:%S", x = "%m/%d/%y", c = "%d %b %y %H:%M %Z" } do
    parts[letter] = gsub(spelling, "%%(.)", parts)
  end
  return (gsub(layout, "%%(.)", parts))
end
function os.difftime(later, earlier) return later - earlier end
function os.clock() return 0 end
`;
