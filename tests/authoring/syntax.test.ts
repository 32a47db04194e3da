import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { wholeExample } from '../../src/authoring/from-repo/examples.js';
import { helpersOf } from '../../src/authoring/from-repo/helpers.js';
import { declarationsOf } from '../../src/authoring/from-repo/test-names.js';
import { outlineOf } from '../../src/authoring/syntax/outline.js';
import { leavesIdleName, withStub, withoutTests } from '../../src/authoring/syntax/rewrite.js';
import { spliced, without } from '../../src/authoring/syntax/splices.js';

/** Each has a function with `<` in it and an import that only it uses, and two tests, of which only the first uses `tool`. */
const LANGUAGES = {
  'cart.py': {
    source:
      'import math\n\n\nclass Cart:\n    def cap(self, n):\n        """Rounds down."""\n        return math.floor(n) if n < 9 else 9\n',
    stubbed: 'class Cart:\n    def cap(self, n):\n        """Rounds down."""\n        raise NotImplementedError\n',
    tests:
      'from x import other, tool\n\n\n# Guards a bug.\n@mark(1)\ndef test_cap():\n    tool()\n\n\ndef test_cap_more():\n    other()\n',
    left: 'from x import other\n\n\ndef test_cap_more():\n    other()\n',
    name: 'pytest > cart > test_cap[1]',
  },
  'cart.ts': {
    source:
      'import { floor } from "./m";\n\nclass Cart {\n  /** It rounds them down. */\n  cap(n: number) {\n    return n < 9 ? floor(n) : 9;\n  }\n}\n',
    stubbed:
      'class Cart {\n  /** It rounds them down. */\n  cap(n: number) {\n    throw new Error("Not implemented");\n  }\n}\n',
    tests:
      'import { tool, other } from "x";\n\ndescribe("cap", () => {\n  const all = [1];\n  for (const n of all) {\n    it(`is ${n}`, () => { tool(); });\n  }\n});\n\ntest("cap more", () => other());\n',
    left: 'import { other } from "x";\n\ntest("cap more", () => other());\n',
    name: 'cart.ts > cap > is 1',
  },
  'cart.go': {
    source:
      'package p\n\nimport "math"\n\n// Cap rounds them down.\nfunc (c *Cart) cap(n float64) bool {\n\treturn math.Floor(n) < 9\n}\n',
    stubbed:
      'package p\n\n// Cap rounds them down.\nfunc (c *Cart) cap(n float64) bool {\n\tpanic("not implemented")\n}\n',
    tests:
      'package p\n\nimport (\n\t"testing"\n\t"x/tool/v2"\n)\n\nfunc TestCap(t *testing.T) {\n\ttool.Do()\n}\n\nfunc TestCapMore(t *testing.T) {\n\tother()\n}\n',
    left: 'package p\n\nimport (\n\t"testing"\n)\n\nfunc TestCapMore(t *testing.T) {\n\tother()\n}\n',
    name: 'x/p > TestCap/one',
  },
  'cart.rs': {
    source: 'impl Cart {\n    /// It rounds them down.\n    fn cap(n: u8) -> bool {\n        n < 9\n    }\n}\n',
    stubbed: 'impl Cart {\n    /// It rounds them down.\n    fn cap(n: u8) -> bool {\n        todo!()\n    }\n}\n',
    tests:
      '#[cfg(test)]\nmod tests {\n    #[test]\n    fn cap() {\n        tool();\n    }\n\n    #[test]\n    fn cap_more() {\n        other();\n    }\n}\n',
    left: '#[cfg(test)]\nmod tests {\n    #[test]\n    fn cap_more() {\n        other();\n    }\n}\n',
    name: 'shop src/lib.rs > cart::tests::cap',
  },
  'Cart.java': {
    source:
      'import a.Maths;\n\nclass Cart {\n  /** It rounds them down. */\n  boolean cap(int n) {\n    return Maths.floor(n) < 9;\n  }\n}\n',
    stubbed:
      'class Cart {\n  /** It rounds them down. */\n  boolean cap(int n) {\n    throw new UnsupportedOperationException();\n  }\n}\n',
    tests:
      'import static x.Y.tool;\n\nclass Cart {\n  @Test void capMore() { other(); }\n\n  @ParameterizedTest\n  void cap(int n) {\n    tool();\n  }\n}\n',
    left: 'class Cart {\n  @Test void capMore() { other(); }\n}\n',
    name: 'a.Cart > cap(int)[1]',
  },
};

describe.each(Object.entries(LANGUAGES))('%s', (file, { source, stubbed, tests, left, name }) => {
  const forms = [(text) => text, (text) => text.replaceAll('\n', '\r\n')];

  it.each(forms)('finds a function and its faults, and takes its body out', async (form) => {
    const outline = await outlineOf(file, form(source));
    expect(outline.functions).toMatchObject([{ fullName: 'Cart.cap', isDocumented: true }]);
    expect(outline.faults.map((fault) => spliced(outline.text, [fault]))).toContain(form(source.replace('<', '<=')));
    expect(await withStub(outline, outline.functions[0])).toBe(form(stubbed));
  });

  it.each(forms)("finds a test by a report's name for it, and takes it out without a trace", async (form) => {
    const outline = await outlineOf(file, form(tests));
    expect(outline.functions).toEqual([]);
    expect(await withoutTests(outline, declarationsOf(name, outline.tests))).toBe(form(left));
  });
});

it('removes a file of tests that would have none, where its runner would fail it', async () => {
  const outline = await outlineOf('a.test.js', 'const a = 1;\ntest("x", () => {});\n');
  expect(await withoutTests(outline, outline.tests)).toBeNull();
});

it.each([
  ['a.py', 'def test_a():\n    """Why."""\n    def cli():\n        """Help."""\n    run(cli)  # Why.\n', 'Help.'],
  ['a.go', 'package p\n\nfunc ExampleA() {\n\t// Why.\n\ta()\n\t// Output:\n\t// Help.\n}\n', 'Help.'],
])('shows a test of %s without its comments, but with those that are its data', async (file, text, data) => {
  const outline = await outlineOf(file, text);
  const { code } = wholeExample(outline, outline.tests[0], [], 0);
  expect(code).toContain(data);
  expect(code).not.toContain('Why');
});

it.each([
  [
    'a.py',
    'OLD = 1\n',
    'LIMIT = 2\n@fixture\ndef fake():\n    return LIMIT\nIDLE = 3\ndef test_a(fake):\n    a(OLD)\n',
  ],
  [
    'a.ts',
    'const OLD = 1;\n',
    'const LIMIT = 2;\nfunction fake() { LIMIT; }\nconst IDLE = 3;\ntest("a", () => { fake(OLD); });\n',
  ],
  [
    'a.go',
    'package p\nvar OLD = 1\n',
    'const LIMIT = 2\nfunc fake() { a(LIMIT) }\nvar IDLE = 3\nfunc TestA() { fake(OLD) }\n',
  ],
  [
    'a.rs',
    'const OLD: u8 = 1;\n',
    'const LIMIT: u8 = 2;\nfn fake() { LIMIT; }\nfn IDLE() {}\n#[test]\nfn a() { fake(OLD); }\n',
  ],
  [
    'A.java',
    'class A {\nint OLD = 1;\n',
    'int LIMIT = 2;\nvoid fake() { a(LIMIT); }\nint IDLE = 3;\n@Test void b() { fake(OLD); }\n}\n',
  ],
])("shows the helpers of %s that an example uses, if the agent's copy lacks them", async (path, old, added) => {
  const outline = await outlineOf(path, old + added);
  const example = wholeExample(outline, outline.tests[0], [], 0);
  const [{ text }] = await helpersOf([example], [{ path, text: old + added }], [{ path, text: old }]);
  expect(text).toMatch(/LIMIT.* = 2[^]*fake\(\)/);
  expect(text).not.toMatch(/OLD|IDLE/);
});

it("shows no other group's table of the same name", async () => {
  const group = (name) => `describe("${name}", () => {\n  const all = ["${name}"];\n  it("x", () => f(all));\n});\n`;
  const file = { path: 'a.js', text: group('first') + group('second') };
  const outline = await outlineOf(file.path, file.text);
  const helpers = await helpersOf([wholeExample(outline, outline.tests[1], [], 0)], [file], []);
  expect(helpers).toEqual([{ path: 'a.js', text: 'const all = ["second"];' }]);
});

it("shows a group's own table where the test's file has CRLF line endings", async () => {
  const group = (name) => `describe("${name}", () => {\n  const all = ["${name}"];\n  it("x", () => f(all));\n});\n`;
  const file = { path: 'a.js', text: '\n'.repeat(70) + group('first') + group('second') };
  const outline = await outlineOf(file.path, file.text.replaceAll('\n', '\r\n'));
  const helpers = await helpersOf([wholeExample(outline, outline.tests[0], [], 0)], [file], []);
  expect(helpers).toEqual([{ path: 'a.js', text: 'const all = ["first"];' }]);
});

it('knows the faults that would leave a parameter unused', async () => {
  const outline = await outlineOf('a.js', 'function f(a, b) {\n  return a.length > 2 && a.ok && b;\n}\n');
  const kept = outline.faults.filter((fault) => !leavesIdleName(outline, outline.functions[0], fault));
  const texts = kept.map((fault) => spliced(outline.text, [fault]));
  expect(texts).toContainEqual(expect.stringContaining('return a.ok && b;'));
  expect(texts.filter((text) => !text.includes(' b;'))).toEqual([]);
});

it('leaves the same gaps as if the removed paragraphs had never been there', () => {
  fc.assert(
    fc.property(fc.array(fc.boolean(), { minLength: 1 }), fc.integer({ min: 0, max: 2 }), (stays, blank) => {
      fc.pre(stays.includes(true));
      const join = (lines) => `{\n${lines.map((line) => `  ${line}\n`).join('\n'.repeat(blank))}}\n`;
      const lines = stays.map((_, at) => `line${at};`);
      const text = join(lines);
      const spans = lines
        .filter((_, at) => !stays[at])
        .map((line) => ({ start: text.indexOf(line), end: text.indexOf(line) + line.length }));
      expect(without(text, spans)).toBe(join(lines.filter((_, at) => stays[at])));
    }),
    { seed: 17 },
  );
});
