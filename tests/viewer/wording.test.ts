import fc from 'fast-check';
import { expect, test } from 'vitest';
import { failureMessages } from '../../src/ecosystems/reports/messages.js';
import { visible } from '../../src/common/visible.js';

test.each([
  ['a\u200fb\u061c\u202e', 'a\\u200fb\\u061c\\u202e'],
  ['\u200b\u2060\ufeff\u00ad\u3164\ufe0f', '\\u200b\\u2060\\ufeff\\u00ad\\u3164\\ufe0f'],
  ['\u{e0041}\u00a0\u2028', '\\u{e0041}\\u00a0\\u2028'],
  ['a\rb\r\n\tc', 'a\\u000db\r\n\tc'],
  ['Zoë 日本 ✔\ufe0f 🙂', 'Zoë 日本 ✔\ufe0f 🙂'],
])('%j is shown as %j', (text, shown) => expect(visible(text)).toBe(shown));

const JUNIT = `<testsuites><testsuite name="one"><testcase classname="test" name="passes"/>
  <testcase classname="test" name="a &lt; b"><system-out>x</system-out><failure message="got">got &quot;1&quot;&#10;<![CDATA[&amp; <more>]]></failure></testcase>
  </testsuite><testsuite name="two"><testcase classname="test" name="a &lt; b"><error message="boom"/></testcase></testsuite></testsuites>`;
const UNITTEST = `${['A', 'B'].map((name) => `test_x (m.${name}.test_x) ... FAIL\n`).join('')}
${['A', 'B'].map((name) => `${'='.repeat(70)}\nFAIL: test_x (m.${name}.test_x) (n=1)\n${'-'.repeat(70)}\nsaid ${name}\n\n`).join('')}${'-'.repeat(70)}
Ran 2 tests in 0.1s

FAILED (failures=2)
`;

test('tests of one name in two groups each get their own message', () => {
  expect(Object.fromEntries(failureMessages(JUNIT))).toEqual({
    'one > a < b': 'got "1"\n&amp; <more>',
    'two > a < b': 'boom',
  });
  expect(Object.fromEntries(failureMessages(UNITTEST))).toEqual({
    'm.A.test_x': '(n=1)\nsaid A',
    'm.B.test_x': '(n=1)\nsaid B',
  });
});

test.each([JUNIT, UNITTEST])('a report with a piece missing is read as far as it goes: %#', (report) => {
  const cut = fc.tuple(fc.nat(report.length), fc.nat(report.length));
  fc.assert(
    fc.property(
      cut,
      ([from, length]) => failureMessages(report.slice(0, from) + report.slice(from + length)).size <= 2,
    ),
    { seed: 1 },
  );
});
