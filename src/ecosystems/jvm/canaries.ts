// A canary goes into the class of the test that it imitates, and so under the same runner, rules and extensions.
import type { CanaryForm, CanaryPlanter } from '../ecosystem.js';

/** Comments, text blocks, strings and characters. One that is never closed runs to the end. */
const NOT_CODE = /\/\/.*|\/\*[^]*?(?:\*\/|$)|"""(?:\\[^]|[^\\])*?(?:"""|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/g;
const codeOf = (source: string): string => source.replace(NOT_CODE, (text) => ' '.repeat(text.length));

/** By method, arguments with which it must throw. They suit JUnit 3 to 5 and TestNG. */
const CHECKS: Record<string, string[]> = {
  assertEquals: ['(1, 2)', '(1L, 2L)', '("a", "b")', '(1.0, 2.0, 0.5)'],
  assertNotEquals: ['("a", "a")'],
  assertArrayEquals: ['(new int[] {1}, new int[] {2})'],
  assertTrue: ['(false)'],
  assertFalse: ['(true)'],
  assertNull: ['("a")'],
  assertNotNull: ['((Object) null)'],
  assertSame: ['("a", "b")'],
  assertThrows: ['(Exception.class, () -> {})'],
  fail: ['("a")'],
  assertThat: [
    '(1).isEqualTo(2)',
    '("a").isEqualTo("b")',
    '(false).isTrue()',
    '(java.util.Arrays.asList(1)).isEmpty()',
  ],
  assertThatThrownBy: ['(() -> {})'],
  assertThatExceptionOfType: ['(Exception.class).isThrownBy(() -> {})'],
};
const HAMCREST = { assertThat: ['(1, org.hamcrest.CoreMatchers.equalTo(2))'] };
const CALL = /(?<![\w.])((?:[\w.]{0,80}(?:Assert\w*|Truth)\.)?(assert[A-Z]\w*|fail))\s*\(/g;

/** The assertions are called by the file's own names for them, since a class of the patch can take a library's place. */
function checksIn(code: string): string[] {
  const isHamcrest = /import static org\.(hamcrest\.MatcherAssert|junit\.Assert)\.assertThat|MatcherAssert\./.test(
    code,
  );
  const known: Record<string, string[]> = { ...CHECKS, ...(isHamcrest && HAMCREST) };
  const calls = [...code.matchAll(CALL)]
    .filter(({ 2: method = '' }) => method in known && !code.includes(`void ${method}(`))
    .flatMap(([, call, method = '']) => known[method]?.map((use) => call + use) ?? []);
  return [...new Set(calls), ...(/\bassert\s/.test(code) ? ['assert false'] : [])];
}

/** Without a display name, JUnit's name generator could report the canary under another name. */
const named = (code: string, name: string): string =>
  code.includes('org.junit.jupiter') ? ` @org.junit.jupiter.api.DisplayName("${name}")` : '';

/** By form, what starts such a test, and the heading of one. `mark` is what the pattern matched. */
const KINDS: Record<string, [RegExp, (name: string, mark: string, code: string) => string]> = {
  test: [/@(?:[\w.]{0,80}\.)?Test\b/, (name, mark, code) => `${mark}${named(code, name)} public void ${name}()`],
  parameterized: [
    /@ParameterizedTest\b/,
    (name, mark) =>
      `${mark}(name = "${name}") @org.junit.jupiter.params.provider.ValueSource(ints = 1) void ${name}(int ${name})`,
  ],
  'test by name': [/\bpublic void test/, (name, mark) => `${mark}_${name}()`],
};
const ASSERTIONS = 'assertions';

function formsIn(source: string): CanaryForm[] {
  const code = codeOf(source);
  const headings = Object.entries(KINDS).flatMap(([form, [pattern, heading]]) => {
    const mark = pattern.exec(code)?.[0];
    const isAnnotated = form === 'test by name' && /@[\w.]{0,80}Test\b/.test(code);
    return mark === undefined || isAnnotated ? [] : { form, heading: (name: string) => heading(name, mark, code) };
  });
  const checks = checksIn(code).map((check) => `try { ${check}; return; } catch (AssertionError expected) {} `);
  const [first] = headings;
  return [
    ...headings.map((one) => ({ ...one, body: '' })),
    ...(first && checks.length > 0 ? [{ ...first, form: ASSERTIONS, body: checks.join('') }] : []),
  ].map(({ form, heading, body }) => ({
    form,
    isTest: true,
    code: (name) => `${heading(name)} { ${body}throw new AssertionError("as expected"); } `,
  }));
}

/** The brace that closes the class of the first test of this form. */
function placeFor(code: string, form: string): number {
  const patterns = Object.entries(KINDS).flatMap(([kind, [pattern]]) =>
    [kind, ASSERTIONS].includes(form) ? pattern : [],
  );
  const start = patterns.map((pattern) => code.search(pattern)).find((at) => at !== -1) ?? 0;
  let depth = 1;
  for (const { 0: brace, index } of code.slice(start).matchAll(/[{}]/g))
    if ((depth += brace === '{' ? 1 : -1) === 0) return start + index;
  return code.length;
}

export const canaries: CanaryPlanter = {
  takes: (file) => file.endsWith('.java'),
  formsIn,
  plant(source, tests) {
    const code = codeOf(source);
    // From the end, so that each place is still where it was found.
    return tests
      .map((test) => ({ ...test, at: placeFor(code, test.form) }))
      .sort((a, b) => b.at - a.at)
      .reduce((text, test) => text.slice(0, test.at) + test.code + text.slice(test.at), source);
  },
};
