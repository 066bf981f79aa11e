import { isAscii, isUtf8 } from 'node:buffer';
import chardet from 'chardet';
import iconv from 'iconv-lite';

export interface Decoder {
  write(chunk: Buffer): string;
  end(): string | undefined;
}

/** Text as editors and shells save it, without its byte order mark. */
export function decodeText(bytes: Buffer): string {
  const decoder = decoderFor(bytes);
  return (decoder.write(bytes) + (decoder.end() ?? '')).replace(/^\ufeff/, '');
}

/** `start` is the first 64 bytes or more. Only a start that UTF-8 text never has is left to a guess. */
export function decoderFor(start: Buffer): Decoder {
  const mayBeWide = start.subarray(0, 2).some((byte) => byte === 0 || byte === 0xff);
  if (!mayBeWide) return utf8Decoder();
  // chardet does not know UTF-16 with no byte order mark. iconv-lite finds the byte order of both.
  return iconv.getDecoder(chardet.detect(start.subarray(0, 64))?.startsWith('UTF-32') ? 'utf-32' : 'utf-16');
}

function utf8Decoder(): Decoder {
  let rest: Buffer = Buffer.alloc(0);
  return {
    write(chunk): string {
      const bytes = rest.length === 0 ? chunk : Buffer.concat([rest, chunk]);
      // The last character may go on in the next chunk.
      const firstByte = bytes.subarray(-3).findLast((byte) => byte >= 0xc0);
      const end = firstByte === undefined ? bytes.length : bytes.lastIndexOf(firstByte);
      rest = bytes.subarray(end);
      return decodeLines(bytes.subarray(0, end));
    },
    end: () => decodeLines(rest),
  };
}

/** No library reads a mix: one line in Windows-1252, as in a container's log, must not spoil the UTF-8 around it. */
function decodeLines(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8');
  return bytes.toString('latin1').replace(/(?:^\xef\xbb\xbf|[\x80-\xff][^\n]*)/g, (text) => {
    const line = Buffer.from(text, 'latin1');
    return isUtf8(line) ? line.toString() : iconv.decode(line, 'windows-1252');
  });
}
