import { LuaWasm } from 'wasmoon';
import { MEMORY_LIMIT } from '../check.ts';
import { createWatchdog } from '../watchdog.ts';
import { type LuaApi, LuaStack } from './stack.ts';

/** Larger than any gap in the heap, so that it is placed after all that is in use. */
const PROBE = 128 * 1024;
/** Past the allocator's own records, which follow its last block. */
const HEAP_MARGIN = 128 * 1024;

export type Ending =
  { how: 'returned'; values: (string | undefined)[] } | { how: 'out-of-time' } | { how: 'out-of-memory' };

/** Calls the program's function. Errors are the program's to catch. */
export type Machine = (args: readonly unknown[], timeLimit: number) => Ending;

function cappedAllocator(api: LuaApi, meter: { used: number }): number {
  const allocate = (_: number, block: number, oldSize: number, newSize: number): number => {
    // For a new block, the old size holds a type tag.
    const growth = (newSize >>> 0) - (block === 0 ? 0 : oldSize);
    if (growth > 0 && meter.used + growth > MEMORY_LIMIT) return 0;
    meter.used += growth;
    if (newSize !== 0) return api._realloc(block, newSize);
    api._free(block);
    return 0;
  };
  return api.addFunction(allocate, 'iiiii');
}

/** Only libraries that compute. `io`, `os`, `package` and `debug` are never opened, so no script can reach them. */
function openLibraries(api: LuaApi, stack: LuaStack): void {
  const { _luaopen_base, _luaopen_table, _luaopen_string, _luaopen_math, _luaopen_coroutine } = api;
  for (const open of [_luaopen_base, _luaopen_table, _luaopen_string, _luaopen_math, _luaopen_coroutine]) {
    api._lua_pushcclosure(stack.state, api.addFunction(open, 'ii'), 0);
    api._lua_callk(stack.state, 0, 1, 0, 0);
  }
}

/**
 * Starts a Lua program, which gets the base, table, string, math and coroutine libraries and returns a function.
 * Each call starts from a copy of the memory as it was then. So no call sees what another did, and one that is cut off
 * in the middle of an allocation leaves nothing broken.
 */
export async function startMachine(program: string): Promise<Machine> {
  const api = (await LuaWasm.initialize()).module as unknown as LuaApi;
  const watchdog = createWatchdog();
  const meter = { used: 0 };
  const stack = new LuaStack(api, api._lua_newstate(cappedAllocator(api, meter), 0));
  stack.load(program);
  openLibraries(api, stack);
  api._lua_callk(stack.state, 5, 1, 0, 0);

  let pending: { args: readonly unknown[]; timeLimit: number; ending?: Ending; fault?: unknown } | undefined;
  // Pushing may run out of memory, so it happens inside the protected call.
  const pushAndCall = api.addFunction(() => {
    const args = pending?.args ?? [];
    for (const arg of args) stack.push(arg);
    api._lua_callk(stack.state, args.length, -1, 0, 0);
    return api._lua_gettop(stack.state);
  }, 'ii');
  const call = (): Ending => {
    api._lua_pushcclosure(stack.state, pushAndCall, 0);
    api._lua_rotate(stack.state, 1, 1);
    const failed = api._lua_pcallk(stack.state, 1, -1, 0, 0, 0) !== 0;
    return failed ? { how: 'out-of-memory' } : { how: 'returned', values: stack.texts() };
  };
  // The C stack pointer is not in the memory. Returning through a second state's C frames puts it back after a cut-off.
  const outer = api._luaL_newstate();
  const watchedCall = api.addFunction(() => {
    if (!pending) return 0;
    try {
      pending.ending = watchdog(pending.timeLimit, call);
    } catch (fault) {
      pending.fault = fault;
    }
    return 0;
  }, 'ii');
  api._lua_pushcclosure(outer, watchedCall, 0);

  const clean = api.HEAPU8.slice(0, api._malloc(PROBE) + PROBE + HEAP_MARGIN);
  return (args, timeLimit) => {
    const current: typeof pending = { args, timeLimit };
    pending = current;
    meter.used = 0;
    api.HEAPU8.set(clean);
    api._lua_pcallk(outer, 0, 0, 0, 0, 0);
    pending = undefined;
    if (current.fault !== undefined) throw current.fault;
    return current.ending ?? { how: 'out-of-time' };
  };
}
