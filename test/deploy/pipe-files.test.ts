import { expect, test } from 'vitest';
import { parseEnvFile } from '../../src/deploy/runner/tasks/pipe-files.ts';

test('an env file is read as kubectl reads it', () => {
  const text = '\ufeffA=1\r\n\n  # note\n  b.c="x y" \nEMPTY=\nURL=a=b#c';
  expect(Object.fromEntries(parseEnvFile(Buffer.from(text), 'env'))).toEqual({
    A: '1',
    'b.c': '"x y" ',
    EMPTY: '',
    URL: 'a=b#c',
  });
});

test.each(['hunter2', 'export A=hunter2', '1A=hunter2', '=hunter2'])(
  'the line %s is refused without being quoted',
  (line) => {
    expect(() => parseEnvFile(Buffer.from(`A=1\n${line}`), 'env')).toThrow(
      /^Line 2 of the pipe's env file env is not KEY=VALUE$/,
    );
  },
);

test('an env file must be text', () => {
  expect(() => parseEnvFile(Buffer.from([65, 61, 0xff]), 'env')).toThrow('not UTF-8');
});
