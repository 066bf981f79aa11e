const [WRAP_OFF, WRAP_ON] = ['\x1b[?7l', '\x1b[?7h'];

/** Some CI systems give a job a terminal, and would keep every frame in its log. */
export function canRedraw(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv): boolean {
  return stream.isTTY === true && env.TERM !== 'dumb' && !env.CI;
}

/** Replaces the `live` lines of the call before. `lasting` lines go above the new ones, and stay. */
export type Redraw = (live: readonly string[], lasting?: readonly string[]) => void;

export function redrawing(stream: NodeJS.WriteStream): Redraw {
  let drawn: readonly string[] = [];
  return (live, lasting = []) => {
    if (lasting.length === 0 && live.join('\n') === drawn.join('\n')) return;
    const erasure = drawn.length > 0 ? `\x1b[${drawn.length}F\x1b[J` : '';
    // With wrapping off, each live line takes one row however long it is.
    const frame = live.length > 0 ? `${WRAP_OFF}${live.join('\n')}\n${WRAP_ON}` : '';
    stream.write(erasure + lasting.map((line) => `${line}\n`).join('') + frame);
    drawn = live;
  };
}
