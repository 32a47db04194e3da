import { expect, it } from 'vitest';
import { draftPrompt, reviewPrompt } from '../../../src/authoring/from-commit/message.js';
import { secretsIn } from '../../../src/authoring/from-commit/secrets.js';

it('keeps what a message says, and drops people and links to a tracker', () => {
  const message = [
    ...['fix: totals are wrong (#41)', '', 'Note: only in March.', 'Fixes #12, #13', ''],
    ...['Co-authored-by: Developer <developer@localhost>', 'Reviewed-by: developer', 'Change-Id: I123'],
    '(cherry picked from commit 4f2a9c1)',
  ];
  expect(draftPrompt(message.join('\r\n'))).toBe('fix: totals are wrong\n\nNote: only in March.');
});

it.each([
  ['The total of `sumLines` is a cent off for some long invoices', undefined],
  ['Totals are off by default, and should be right to the cent', undefined],
  ['Fix totals', 'says too little'],
  ['Fix totals by rounding each line first', 'says how'],
  ['Totals are off, as nothing goes through toCents at all', 'names what the fix uses (toCents)'],
  ['Something is wrong with the totals that come from invoice.js', 'names the file'],
  ['Now: total += toCents(line.price)', "it holds the fix's one new line"],
])('reviews "%s"', (prompt, words) => {
  const change = {
    path: 'src/invoice.js',
    before: {},
    removed: 'total += line.price;\n',
    added: 'total += toCents(line.price);\n',
  };
  const warnings = reviewPrompt(prompt, [change], [{ path: 'a.test.js', text: 'sumLines([])' }]);
  expect(warnings).toEqual(words ? [expect.stringContaining(words)] : []);
});

it.each([
  ['settings.py', 'SECRET_KEY = "k3J9x7Qm2Lp8Zr4Vb6Nw1Yd5"', 1],
  ['db.yaml', 'url: postgres://app:s3cr3tpw9@db.internal/shop', 1],
  ['.npmrc', '//registry/:_authToken=0f9e8d7c6b5a', 1],
  ['.npmrc', '//registry/:_authToken=${NPM_TOKEN}', 0],
  ['.env.example', 'DB_PASSWORD=hunter2hunter2', 0],
  ['db.yaml', 'url: postgres://app:password1@localhost/shop', 0],
  ['a.js', 'const token = "a-long-name-of-a-lexer-token";', 0],
])('finds likely secrets in %s: %s', (path, text, count) => {
  expect(secretsIn({ path, text })).toHaveLength(count);
});
