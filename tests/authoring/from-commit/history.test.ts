import { expect, it } from 'vitest';
import { withoutCredentials } from '../../../src/authoring/from-commit/history.js';

it.each([
  ['https://me:secret@example.test/a.git', 'https://example.test/a.git'],
  ['https://me:p@ss@example.test/a.git', 'https://example.test/a.git'],
  ['https://me@corp.test:secret@example.test/a.git', 'https://example.test/a.git'],
  ['https://example.test/@scope/a.git', 'https://example.test/@scope/a.git'],
])('shows %s in an error as %s', (url, shown) => expect(withoutCredentials(url)).toBe(shown));
