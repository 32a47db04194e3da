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

/** A script that ends in its own exit never reaches the end. */
export const CANARY_PLACES = ['end', 'before-exit'] as const;
export type CanaryPlace = (typeof CANARY_PLACES)[number];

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

/** Fails the script just before the last statement that exits, which code that exits earlier never lets it reach. */
function plantBeforeExit(source: string, isPython: boolean): Pick<Canary, 'isTest'> & { text: string } {
  const last = [...source.matchAll(/^([ \t]*)(?:process\.exit|sys\.exit|exit|os\._exit|raise SystemExit)\b/gm)].at(-1);
  if (last === undefined) return { text: source, isTest: false };
  const failure = `${last[1]}${isPython ? 'raise SystemExit(1)' : 'process.exit(1);'}\n`;
  return { text: source.slice(0, last.index) + failure + source.slice(last.index), isTest: false };
}

export function canTakeCanary(file: string): boolean {
  return /\.([cm]?[jt]sx?|py)$/.test(file) && !/(^|\/)(__init__|conftest)\.py$/.test(file);
}

export function plantCanary(file: string, content: Buffer, place: CanaryPlace = 'end'): Canary {
  const name = Array.from({ length: 14 }, () => String.fromCharCode(97 + randomInt(26))).join('');
  const [source, isPython] = [content.toString('latin1'), file.endsWith('.py')];
  const plantAtEnd = isPython ? plantInPython : plantInJavaScript;
  const { text, isTest } = place === 'end' ? plantAtEnd(source, name) : plantBeforeExit(source, isPython);
  return { file, name, content: Buffer.from(text, 'latin1'), isTest };
}
