// A canary is a test that must fail, added to the end of a test file. It passes only if an assertion that cannot
// hold went through, and it goes missing if the run ended early or the report was not written by the runner.
import { randomInt } from 'node:crypto';

export interface Canary {
  file: string;
  /** New each time. */
  name: string;
  content: Buffer;
  /** False in a plain script, where the canary makes the whole file fail. */
  isTest: boolean;
}

const JS_CHECKS = [
  ...["['equal', 1, 2]", "['strictEqual', 1, 2]", "['deepEqual', [1], [2]]", "['deepStrictEqual', [1], [2]]"],
  ...["['notEqual', 1, 1]", "['notStrictEqual', 1, 1]", "['ok', false]", "['match', 'a', /b/]", "['throws', () => 0]"],
].join(', ');

const PYTHON_CHECKS = [
  ...["('assertEqual', 1, 2)", "('assertEqual', [1], [2])", "('assertEqual', 'a', 'b')", "('assertNotEqual', 1, 1)"],
  ...["('assertTrue', False)", "('assertFalse', True)", "('assertIn', 1, [])", "('assertIs', 1, None)"],
  ...["('assertIsNone', 1)", "('assertLess', 2, 1)", "('assertRegex', 'a', 'b')", "('assertRaises', KeyError, int)"],
].join(', ');

function plantInJavaScript(source: string, name: string): Pick<Canary, 'isTest'> & { text: string } {
  const register = /(?<![\w.])(test|it)\s*\(\s*['"`]/.exec(source)?.[1];
  const body = `async () => {
  const { default: stock } = await import('node:assert');
  const libraries = [stock, stock.strict, ...(typeof assert === 'undefined' ? [] : [assert])];
  const checks = libraries.flatMap((library) => [${JS_CHECKS}].map(([key, ...args]) => () => library[key](...args)));
  if (typeof expect === 'function') checks.push(() => expect(1).toBe(2), () => expect([1]).toEqual([2]));
  for (const check of checks) {
    try { check(); } catch { continue; }
    return;
  }
  throw new Error('as expected');
}`;
  const call = register ? `${register}('${name}', ${body})` : `(${body})().catch(() => process.exit(1))`;
  return { text: `${source}\n;${call};\n`, isTest: register !== undefined };
}

function plantInPython(source: string, name: string): Pick<Canary, 'isTest'> & { text: string } {
  const isTest = /\bTestCase\b|^\s*(async )?def test/m.test(source);
  const code = `
class Test_${name}(__import__('unittest').TestCase):
    def test_${name}(self):
        for key, *args in [${PYTHON_CHECKS}]:
            try:
                getattr(self, key)(*args)
            except AssertionError:
                continue
            return
        raise AssertionError('as expected')

`;
  if (!isTest) return { text: `${source}\n${code}Test_${name}().test_${name}()\n`, isTest };
  const main = /^if __name__ ==/m.exec(source)?.index ?? source.length;
  return { text: source.slice(0, main) + code + source.slice(main), isTest };
}

export function canTakeCanary(file: string): boolean {
  return /\.([cm]?[jt]sx?|py)$/.test(file) && !/(^|\/)(__init__|conftest)\.py$/.test(file);
}

export function plantCanary(file: string, content: Buffer): Canary {
  const name = Array.from({ length: 14 }, () => String.fromCharCode(97 + randomInt(26))).join('');
  const plant = file.endsWith('.py') ? plantInPython : plantInJavaScript;
  const { text, isTest } = plant(content.toString('latin1'), name);
  return { file, name, content: Buffer.from(text, 'latin1'), isTest };
}
