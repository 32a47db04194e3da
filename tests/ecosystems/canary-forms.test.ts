import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checksFor } from '../../src/ecosystems/javascript/assertions.js';
import { formsOf, plantCanaries } from '../../src/grading/canaries.js';

const STOCK = "__import__('unittest').TestCase";

test.each([
  ['a.js', "const ok = /a/.test('a');", ['script']],
  ['a.js', 'for (const name of names) test(name, function () {});', ['test plain']],
  ['a.js', 'for (const t of all) test(JSON.stringify(t.input) + " works", () => {});', ['test plain']],
  ['a.rs', 'mod cases;\nfn main() { cases::run() }', []],
  [
    'a.ts',
    "it.concurrent('a', async () => {});\nit.only('b', (cb) => {});",
    ['it.concurrent async', 'it.only callback'],
  ],
  ['a.js', "suite('s', () => {\n  test.each`a`('a', () => {});\n});", ['suite test.each([1]) plain']],
  ['a.js', "test('a', (t) => t.assert.ok(1));", ['test plain', 'context']],
  [
    'a.js',
    "it('a', () => { expect.assertions(1); expect(a).toMatchSnapshot(); });",
    ['it plain', 'counted', 'snapshot'],
  ],
  ['a.py', 'assert add(1, 1) == 2\n', ['script']],
  ['a.py', 'class Base(db.TestCase):\n  pass\nclass A(Base):\n  def test_a(self): pass\n', ['db.TestCase']],
  ['a.py', 'class TestA(Base):\r\n\tdef test_a(self): pass\r\n', ['method', STOCK]],
  ['a.py', 'class Checks:\n  def test_a(self): pass\nclass A(Checks, TestCase): pass\n', [STOCK]],
  [
    'a.py',
    'class TestA:\n  def test_a(self): pass\ndef test_b(\n  tmp_path,\n): pass\n',
    ['method', 'function with fixtures'],
  ],
  ['a_test.go', 'package a\nconst A = 1\n', []],
  ['a_test.go', 'import "github.com/stretchr/testify/require"\nfunc TestA(t *testing.T) {}', ['test', 'require']],
  [
    'a.rs',
    '#[cfg(test)] mod a { #[tokio::test] async fn a() {} }\n#[cfg(test)] mod b { #[test] fn b() {} }',
    ['0 #[test] fn', '0 #[tokio::test] async fn', '1 #[test] fn'],
  ],
  ['A.java', 'class A { /* @Test */ String a = "@Test"; }', []],
  ['A.java', 'class A extends TestCase { public void testA() { assertTrue(a); } }', ['test by name', 'assertions']],
  ['A.java', 'class A { @Test public void testA() { fail(); } void fail() {} }', ['test']],
])('%s with %j takes %j', (file, source, forms) => {
  expect(formsOf(file, Buffer.from(source))).toEqual(forms);
});

test.each([
  ['expect(a).to.be.true;', 2],
  ['expect(a).to.be.true();', 0],
  ['expect(a).to.be(true);', 0],
])('for %s, %i checks go through where a property asserts nothing', (source, count) => {
  const byCall = () => ({ to: { be: {} } });
  const checks = new Function('expect', 'more', `return ${checksFor(source, 'plain')}`)(byCall);
  const goesThrough = (check) => {
    try {
      check();
      return true;
    } catch {
      return false;
    }
  };
  expect(checks.filter(goesThrough)).toHaveLength(count);
});

test('a Java canary goes into the class of the test that it imitates, whatever braces its text holds', () => {
  const test = `@Disabled @Test void a() { f('}', "\\"}", """\n} """); } // }\n`;
  const source = Buffer.from(`class A { class B { ${test}} void b() {} }\nclass Helper {}`);
  const { content, stem } = plantCanaries({ file: 'A.java', forms: ['test'] }, source);
  const canary = `@Test public void ${stem}_0() { throw new AssertionError("as expected"); } `;
  expect(String(content)).toBe(`class A { class B { ${test}${canary}} void b() {} }\nclass Helper {}`);
});

test('planting only adds to a file, and gives each canary a name that no other holds', () => {
  const pieces = [
    ...["test('a', ", 'it.each(', 'describe(', 'async ', '(done) => {', '}', '\n', '  ', '\xff', '\r\n', 't.test('],
    ...['class TestA(', 'TestCase):', 'def test_a(self):', 'if __name__ ==', 'func TestA(t *testing.T) {', '.Run('],
    ...['#[cfg(test)] mod a {', '#[test] fn a() {', 'import { ok as ', "} from 'assert'", '"', '$&'],
    ...['@Test ', '@ParameterizedTest ', 'public void testA() {', 'assertEquals(', '/*', '"""'],
  ];
  const files = fc.constantFrom('a.js', 'a.py', 'a_test.go', 'a.rs', 'A.java');
  const property = fc.property(files, fc.array(fc.constantFrom(...pieces), { maxLength: 30 }), (file, parts) => {
    const source = Buffer.from(parts.join(''), 'latin1');
    const { content, tests } = plantCanaries({ file, forms: formsOf(file, source) }, source);
    let at = 0;
    for (const byte of source) expect((at = content.indexOf(byte, at) + 1)).not.toBe(0);
    for (const { name } of tests) {
      expect(content.includes(name)).toBe(true);
      expect(tests.filter((other) => other.name.includes(name))).toHaveLength(1);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
