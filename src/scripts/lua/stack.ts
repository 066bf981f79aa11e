import { formatTime } from '../../model/time.ts';

type CFunction = (...args: number[]) => number;

/** The part of Lua's C API that is used. wasmoon's own bridge cannot pass JSON's null, and lets scripts call back. */
export interface LuaApi
  extends Record<
    | `_${'malloc' | 'realloc' | 'free'}`
    | `_luaopen_${'base' | 'table' | 'string' | 'math' | 'coroutine'}`
    | `_luaL_${'newstate' | 'loadbufferx' | 'checkstack'}`
    | `_lua_${'newstate' | 'callk' | 'pcallk' | 'gettop' | 'rotate' | 'createtable' | 'rawset' | 'tolstring'}`
    | `_lua_push${'nil' | 'boolean' | 'number' | 'lstring' | 'cclosure'}`,
    CFunction
  > {
  HEAPU8: Uint8Array;
  HEAPU32: Uint32Array;
  addFunction(implementation: CFunction, signature: string): number;
  _lua_pushinteger(state: number, value: bigint): void;
  _lua_rawseti(state: number, index: number, key: bigint): void;
}

const SCRATCH_SIZE = 4096;
/** Far more than a report shows of a message. */
const LONGEST_TEXT = 64 * 1024;

/** Moves values between JavaScript and one Lua state. */
export class LuaStack {
  readonly state: number;
  readonly #api: LuaApi;
  readonly #scratch: number;
  readonly #encoder = new TextEncoder();
  readonly #decoder = new TextDecoder();

  constructor(api: LuaApi, state: number) {
    this.#api = api;
    this.state = state;
    this.#scratch = api._malloc(SCRATCH_SIZE);
  }

  /** Pushes a program of our own as a function. */
  load(program: string): void {
    this.#withBytes(program, (start, size) => {
      if (this.#api._luaL_loadbufferx(this.state, start, size, 0, 0) !== 0) throw new Error(this.texts().at(-1));
    });
  }

  /** Pushes parsed JSON or YAML as Argo CD does: a null is nil, and is left out of a list. */
  push(value: unknown): void {
    const api = this.#api;
    if (typeof value === 'string') {
      this.#withBytes(value, (start, size) => api._lua_pushlstring(this.state, start, size));
    } else if (typeof value === 'number' || typeof value === 'bigint') {
      if (Number.isSafeInteger(Number(value))) api._lua_pushinteger(this.state, BigInt(value));
      else api._lua_pushnumber(this.state, Number(value));
    } else if (typeof value === 'boolean') api._lua_pushboolean(this.state, Number(value));
    else if (value instanceof Date) this.push(formatTime(value.getTime()));
    else if (typeof value === 'object' && value !== null) this.#pushTable(value);
    else api._lua_pushnil(this.state);
  }

  /** All that is on the stack, with nothing for what is not text. */
  texts(): (string | undefined)[] {
    const api = this.#api;
    return Array.from({ length: api._lua_gettop(this.state) }, (_, index) => {
      const start = api._lua_tolstring(this.state, index + 1, this.#scratch);
      const size = Math.min(api.HEAPU32[this.#scratch / 4] ?? 0, LONGEST_TEXT);
      return start === 0 ? undefined : this.#decoder.decode(api.HEAPU8.subarray(start, start + size));
    });
  }

  #pushTable(value: object): void {
    const api = this.#api;
    api._luaL_checkstack(this.state, 3, 0);
    if (Array.isArray(value)) {
      const items = value.filter((item) => item !== null && item !== undefined);
      api._lua_createtable(this.state, items.length, 0);
      for (const [index, item] of items.entries()) {
        this.push(item);
        api._lua_rawseti(this.state, -2, BigInt(index + 1));
      }
      return;
    }
    const entries = Object.entries(value);
    api._lua_createtable(this.state, 0, entries.length);
    for (const [key, item] of entries) {
      this.push(key);
      this.push(item);
      api._lua_rawset(this.state, -3);
    }
  }

  #withBytes(text: string, use: (start: number, size: number) => void): void {
    const api = this.#api;
    const room = text.length * 3;
    const start = room <= SCRATCH_SIZE ? this.#scratch : api._malloc(room);
    if (start === 0) throw new RangeError('a text is too long');
    use(start, this.#encoder.encodeInto(text, api.HEAPU8.subarray(start, start + room)).written);
    if (start !== this.#scratch) api._free(start);
  }
}
