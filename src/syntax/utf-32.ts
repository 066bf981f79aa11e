/** YAML allows UTF-32 and PowerShell writes it, but TextDecoder does not know it. */

const UNIT = 4;
const LAST_CODE_POINT = 0x10ffff;
const BYTE_ORDER_MARK = 0xfeff;
const REPLACEMENT = 0xfffd;

function unitsOf(bytes: Uint8Array, isLittle: boolean): number[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  return Array.from({ length: Math.floor(bytes.length / UNIT) }, (_, index) => view.getUint32(index * UNIT, isLittle));
}

function isCharacter(unit: number): boolean {
  return unit <= LAST_CODE_POINT && (unit < 0xd800 || unit > 0xdfff);
}

export function isUtf32(start: Uint8Array, isLittle: boolean): boolean {
  return start.length >= UNIT && unitsOf(start, isLittle).every((unit) => unit > 0 && isCharacter(unit));
}

export function utf32Decoder(isLittle: boolean): (chunk: Uint8Array, isLast: boolean) => string {
  let rest: Uint8Array = new Uint8Array();
  let isAtStart = true;
  return (chunk, isLast) => {
    const bytes = Buffer.concat([rest, chunk]);
    const units = unitsOf(bytes, isLittle);
    rest = bytes.subarray(units.length * UNIT);
    if (isAtStart && units[0] === BYTE_ORDER_MARK) units.shift();
    isAtStart = false;
    if (isLast && rest.length > 0) units.push(REPLACEMENT);
    return units.map((unit) => String.fromCodePoint(isCharacter(unit) ? unit : REPLACEMENT)).join('');
  };
}
