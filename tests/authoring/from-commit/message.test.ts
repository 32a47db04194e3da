import { expect, it } from 'vitest';
import { draftPrompt, reviewPrompt } from '../../../src/authoring/from-commit/message.js';
import { isTestData, secretsIn } from '../../../src/authoring/from-commit/secrets.js';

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

it.each([
  ['Close the pager temp file before unlinking it', 'says how'],
  [
    'Fix roundtripping issue\n\n* Fix roundtripping issue\n\n* Skip the slow doctests on every nightly build',
    'says too little',
  ],
])('warns of "%s"', (prompt, words) => {
  const change = { path: 'pager.py', before: {}, removed: '', added: 'f.close()\n' };
  expect(reviewPrompt(prompt, [change], [])).toEqual([expect.stringContaining(words)]);
});

it("tells a URL parser's test data from a password", () => {
  const kinds = (path, url) => secretsIn({ path, text: `"${url}"` }).map(({ kind }) => kind);
  expect(kinds('tests/urls.json', String.raw`https://user:pass[\u007F@foo/bar`)).toEqual([]);
  expect(kinds('tests/db.py', 'postgres://admin:h7Gk29sLq@db.corp.internal/x')).toEqual(['password in a URL']);
});

it.each([
  ['_fixture/certs/key.pem', 'private key', true],
  ['spec/Fixtures/key.pem', 'private key', true],
  ['server/test-data/keys.jks', 'key store', true],
  ['src/testFixtures/resources/keys.jks', 'key store', true],
  ['deploy/key.pem', 'private key', false],
  ['light-fixtures/key.pem', 'private key', false],
  ['fixtures/settings.json', 'password or token', false],
])('tells whether %s, with a %s, is test data', (file, kind, expected) => {
  expect(isTestData({ file, kind, line: 1 })).toBe(expected);
});
