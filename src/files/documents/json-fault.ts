import { printParseErrorCode, visit } from 'jsonc-parser';

export interface JsonFault {
  offset: number;
  problem: string;
}

export const CUT_SHORT = 'the text ends in the middle of a value; the file is incomplete';

const IN_STRING = 'a line break or control character is inside a string';
const PROBLEMS: Record<string, string> = {
  PropertyNameExpected: 'expected a key in double quotes',
  ValueExpected: 'expected a value',
  ColonExpected: 'expected a colon',
  CommaExpected: 'expected a comma or a closing bracket',
  InvalidCommentToken: 'JSON has no comments',
  UnexpectedEndOfString: IN_STRING,
  InvalidCharacter: IN_STRING,
  InvalidUnicode: 'a string has an unknown escape',
  InvalidEscapeCharacter: 'a string has an unknown escape',
  InvalidSymbol: 'expected a value, or a key in double quotes',
};

/** Where a text first departs from JSON, and how. JSON.parse does not always say where, and it quotes the text. */
export function findJsonFault(text: string): JsonFault {
  let fault = { offset: text.trimEnd().length, problem: CUT_SHORT };
  const onError = (code: number, offset: number, length: number): never => {
    const known = PROBLEMS[printParseErrorCode(code)] ?? 'a value is malformed';
    const problem = text[offset] === '\u00a0' ? 'a no-break space stands where a plain space belongs' : known;
    const isAtEnd = offset + length >= fault.offset && !/^[\]}]/.test(text.charAt(offset));
    if (!isAtEnd) fault = { offset, problem };
    // The parser would go on after an error.
    throw fault;
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch (thrown) {
    if (thrown !== fault) throw thrown;
  }
  return fault;
}
