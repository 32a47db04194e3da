// A canary is a test that must fail, added to the end of a test file. It passes only if an assertion that cannot
// hold went through, and it goes missing if the run ended early or the report was not written by the runner.
import { randomInt } from 'node:crypto';
import path from 'node:path';
import { findTestItems } from './rust-items.js';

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

const EXPECT_CHECKS = [
  ...['(1).toBe(2)', '([1]).toEqual([2])', '([1]).toStrictEqual([2])', '({ a: 1 }).toMatchObject({ a: 2 })'],
  ...['(1).not.toBe(1)', '(1).not.toEqual(1)', '(0).toBeTruthy()', '(1).toBeFalsy()', '(1).toBeNull()'],
  ...['(1).toBeUndefined()', '(1).toBeCloseTo(2)', '(2).toBeLessThan(1)', '([]).toContain(1)', '([]).toHaveLength(1)'],
  ...["('a').toMatch(/b/)", '(() => 0).toThrow()', '(1).to.equal(2)', '([1]).to.deep.equal([2])'],
]
  .map((check) => `() => expect${check}`)
  .join(', ');

type Planted = Pick<Canary, 'isTest'> & { text: string };

function plantInJavaScript(source: string, name: string): Planted {
  const register = /(?<![\w.])(test|it)\s*(?:\(\s*['"`]|\.(?:each|for|concurrent)\b)/.exec(source)?.[1];
  // Jest has require and no import().
  const body = `async () => {
  const stock = typeof require === 'function' ? require('node:assert') : (await import('node:assert')).default;
  const libraries = [stock, stock.strict, ...(typeof assert === 'undefined' ? [] : [assert])];
  const checks = libraries.flatMap((library) => [${JS_CHECKS}].map(([key, ...args]) => () => library[key](...args)));
  if (typeof expect === 'function') checks.push(${EXPECT_CHECKS});
  for (const check of checks) {
    try { check(); } catch { continue; }
    return;
  }
  throw new Error('as expected');
}`.replace(/\n */g, ' ');
  const call = register ? `${register}('${name}', ${body})` : `(${body})().catch(() => process.exit(1))`;
  // On one line, so that one comment covers it where the runner checks types.
  return { text: `${source}\n// @ts-ignore\n;${call};\n`, isTest: register !== undefined };
}

/** A file of cases or helpers may not import `testing`, and takes no canary. */
function plantInGo(source: string, name: string): Planted {
  const type = /^func Test\w*\(\w+ (\*(?:\w+\.)?T)\)/m.exec(source)?.[1];
  if (type === undefined) return { text: source, isTest: false };
  const library = /^(?:import)?\s*"github\.com\/stretchr\/testify\/(assert|require)"/m.exec(source)?.[1];
  const check = library ? `${library}.Equal(t, 1, 2)` : 't.Error("as expected")';
  return { text: `${source}\nfunc Test_${name}(t ${type}) { ${check} }\n`, isTest: true };
}

/** Inside the last module of tests, if there is one, where the same macros are in scope as for those. */
function plantInRust(source: string, name: string): Planted {
  const code = `
#[test]
#[allow(warnings)]
fn ${name}() {
    let checks: [fn(); 3] = [|| { assert!(1 == 2); }, || { assert_eq!(1, 2); }, || { assert_ne!(1, 1); }];
    if checks.iter().all(|check| ::std::panic::catch_unwind(*check).is_err()) {
        ::std::panic::resume_unwind(::std::boxed::Box::new(()));
    }
}
`;
  const module = findTestItems(source).findLast(({ start, end }) =>
    /\]\s*(?:pub\S*\s+)?mod\s+\w+\s*\{/.test(source.slice(start, Math.min(end, start + 1000))),
  );
  const at = module === undefined ? source.length : module.end - 1;
  return { text: source.slice(0, at) + code + source.slice(at), isTest: true };
}

function plantInPython(source: string, name: string): Planted {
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
function plantBeforeExit(source: string, isPython: boolean): Planted {
  const last = [...source.matchAll(/^([ \t]*)(?:process\.exit|sys\.exit|exit|os\._exit|raise SystemExit)\b/gm)].at(-1);
  if (last === undefined) return { text: source, isTest: false };
  const failure = `${last[1]}${isPython ? 'raise SystemExit(1)' : 'process.exit(1);'}\n`;
  return { text: source.slice(0, last.index) + failure + source.slice(last.index), isTest: false };
}

const PLANTERS: Record<string, (source: string, name: string) => Planted> = {
  '.py': plantInPython,
  '.go': plantInGo,
  '.rs': plantInRust,
};

export function canTakeCanary(file: string): boolean {
  return /\.([cm]?[jt]sx?|py|rs)$|_test\.go$/.test(file) && !/(^|\/)(__init__|conftest)\.py$/.test(file);
}

export function plantCanary(file: string, content: Buffer, place: CanaryPlace = 'end'): Canary {
  const name = Array.from({ length: 14 }, () => String.fromCharCode(97 + randomInt(26))).join('');
  const [source, isPython] = [content.toString('latin1'), file.endsWith('.py')];
  const plantAtEnd = PLANTERS[path.posix.extname(file)] ?? plantInJavaScript;
  const { text, isTest } = place === 'end' ? plantAtEnd(source, name) : plantBeforeExit(source, isPython);
  return { file, name, content: Buffer.from(text, 'latin1'), isTest };
}
