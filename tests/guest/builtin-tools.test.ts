import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { BUILTIN_TOOLS } from '../../src/guest/builtin-tools.js';
import { tempDir } from '../support/files.js';

it.each([
  ['Latin-1', 'latin1', '# café\nx = 1\n', 'x = 1', 'x = 2', '# café\nx = 2\n'],
  ['UTF-8 with a BOM', 'utf8', '\ufeffa = "é"\n', '"é"', '"日本"', '\ufeffa = "日本"\n'],
  ['CRLF', 'utf8', 'a\r\nb\r\nc\r\n', 'a\nb', 'b\na', 'b\r\na\r\nc\r\n'],
])('an edit keeps the rest of a file in %s as it was', async (_, encoding, before, old_string, new_string, after) => {
  const file_path = path.join(tempDir(), 'a.py');
  writeFileSync(file_path, before, encoding);
  expect(await BUILTIN_TOOLS.edit.run({ file_path, old_string, new_string })).toMatchObject({ isError: false });
  expect(readFileSync(file_path)).toEqual(Buffer.from(after, encoding));
});
