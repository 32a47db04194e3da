import { expect, it } from 'vitest';
import { entryTestFor } from '../../../src/authoring/from-repo/description.js';

const commit = { sha: 'abc1234def', message: 'fix(cart): round each line first (#28)\n\nSee #99.' };
const isEntry = entryTestFor(commit, [{ path: 'CHANGES.md', added: '- Totals are exact now.\n' }]);

it.each([
  ['* Totals are exact now', true],
  ['- Rounding ([abc1234](https://example.com))', true],
  ['- **cart:** Round each line first', true],
  ['- Better totals ([#28](https://example.com/pull/28))', true],
  ['- Round the tax (#284, #99)', false],
  ['', false],
])("the changelog's line %j is the undone commit's: %s", (line, expected) => expect(isEntry(line)).toBe(expected));
