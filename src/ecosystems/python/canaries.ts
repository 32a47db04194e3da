// pytest runs functions, methods and TestCases each in its own way, and so does each kind of TestCase.
import type { CanaryForm, CanaryPlanter } from '../ecosystem.js';
import { checkerFor } from './assertions.js';
import { withCode } from './source.js';

const STOCK_CASE = "__import__('unittest').TestCase";
const PARAMETRIZED = "@__import__('pytest').mark.parametrize('number', [1])";
/** A class, a test, or any other statement that ends a class. */
const HEADING =
  /^class (\w+)(?:\(([^)]{0,500})\))?|^([ \t]*)(async )?def test\w*\(\s*(?:self\s*,?\s*)?(\w)?|^(?:async )?def /gm;
const DECORATORS_ABOVE = 1000;

/** How a test is written. */
interface Shape {
  /** Null for a function, and empty for a method of a plain class. */
  base: string | null;
  isAsync: boolean;
  /** The mark that gives it to a plugin, such as `@pytest.mark.asyncio`. */
  mark: string;
  takes: '' | 'parameters' | 'fixtures';
}

/** A base of another name may bring tests of its own, so the stock one stands in for it. */
function baseAmong(bases: string, classes: ReadonlyMap<string, string>, name: string): string {
  const names = bases.split(',').map((base) => base.trim());
  const own = names.map((base) => classes.get(base)).find(Boolean);
  const imported = names.find((base) => !classes.has(base) && /^[\w.]*TestCase$/.test(base));
  return own ?? imported ?? (name.startsWith('Test') ? '' : STOCK_CASE);
}

function shapesIn(source: string): Shape[] {
  const classes = new Map<string, string>();
  const shapes: Shape[] = [];
  let [current, read]: [string | null, number] = [null, 0];
  for (const { 0: heading, 1: name, 2: bases = '', 3: indent, 4: async, 5: parameter, index } of source.matchAll(
    HEADING,
  )) {
    const above = source.slice(Math.max(read, index - DECORATORS_ABOVE), index);
    read = index + heading.length;
    if (name !== undefined) {
      current = baseAmong(bases, classes, name);
      // A mixin or a helper makes no TestCase of the classes that take it.
      classes.set(name, current === STOCK_CASE ? '' : current);
    } else if (!indent) current = null;
    if (indent === undefined) continue;

    const mark = async ? (/@(?:pytest\.)?mark\.(?:asyncio|anyio|trio)\b/.exec(above)?.[0] ?? '') : '';
    const takes = /\.parametrize\(/.test(above) ? 'parameters' : parameter ? 'fixtures' : '';
    shapes.push({ base: current, isAsync: async !== undefined, mark, takes: current ? '' : takes });
  }
  return shapes;
}

const indented = (code: string): string => code.replace(/^/gm, '    ');

/**
 * unittest runs classes in the order of their names, and a canary comes last, to see what the tests before it set off.
 * The class's name does not hold the canary's, since its base may bring tests that pass.
 */
const inClass = (name: string, base: string, method: string): string =>
  `class ${base ? 'zz' : 'Test'}_${name.replace('_', '_in_')}${base && `(${base})`}:\n${indented(method)}`;

function formOf({ base, isAsync, mark, takes }: Shape): CanaryForm {
  const parameters = [base === null ? '' : 'self', { '': '', parameters: 'number', fixtures: 'request' }[takes]];
  const kind = base === null ? 'function' : base === '' ? 'method' : base;
  return {
    form: [mark, isAsync && 'async', kind, takes && `with ${takes}`].filter(Boolean).join(' '),
    isTest: true,
    code(name, stem) {
      const lines = [
        mark,
        takes === 'parameters' ? PARAMETRIZED : '',
        `${isAsync ? 'async ' : ''}def test_${name}(${parameters.filter(Boolean).join(', ')}):`,
        base ? `    self.assertTrue(_${stem}(self), 'as expected')` : `    assert _${stem}(), 'as expected'`,
      ];
      const test = lines.filter(Boolean).join('\n');
      return base === null ? test : inClass(name, base, test);
    },
  };
}

function subTestForm(base: string): CanaryForm {
  const method = (name: string): string =>
    `def test_${name}(self):\n    with self.subTest():\n        self.fail('as expected')`;
  return { form: 'subTest', isTest: true, code: (name) => inClass(name, base, method(name)) };
}

function formsIn(source: string): CanaryForm[] {
  const shapes = shapesIn(source);
  const stock: Shape = { base: STOCK_CASE, isAsync: false, mark: '', takes: '' };
  // Its tests are generated or inherited.
  if (shapes.length === 0 && /\bTestCase\b/.test(source)) return [formOf(stock)];
  if (shapes.length === 0)
    return [{ form: 'script', isTest: false, code: (_, stem) => `if not _${stem}():\n    raise AssertionError` }];
  const base = shapes.find((shape) => shape.base)?.base ?? STOCK_CASE;
  // What looks like a plain class may be a TestCase by a base of another name, or a mixin for one.
  const mayBeCase = shapes.every((shape) => !shape.base) && /\bTestCase\b|^class Test\w*\((?!object\))\w/m.test(source);
  return [
    ...[...shapes, ...(mayBeCase ? [stock] : [])].map(formOf),
    ...(/\.subTest\(/.test(source) ? [subTestForm(base)] : []),
  ];
}

export const canaries: CanaryPlanter = {
  takes: (file) => file.endsWith('.py') && !/(^|\/)(__init__|conftest)\.py$/.test(file),
  formsIn,
  plant(source, tests, stem) {
    const code = [checkerFor(source, `_${stem}`), ...tests.map((test) => test.code)].join('\n\n');
    return tests.some(({ form }) => form === 'script') ? `${source}\n${code}\n` : withCode(source, code);
  },
  exit: { failing: 'raise SystemExit(1)', any: /(?:sys\.exit|exit|os\._exit|raise SystemExit)\b/ },
};
