// For node:test, Jest, Vitest, Mocha, and any other runner whose tests are calls of `test` or `it`.
import { type CanaryForm, type CanaryPlanter, PARENT_SUFFIX } from '../ecosystem.js';
import { checksFor } from './assertions.js';
import { SOURCE, withCode } from './source.js';

const DECLARATION =
  /(?<![\w$.])(test|it|specify)(?:((?:\.(?:only|concurrent|sequential))*\.(?:each|for))\b|((?:\.(?:only|concurrent|sequential))*)\s*\(\s*(?:['"`]|[\w$.]+\s*,|.{1,200},\s*(?:async\b|function\b|\(\)\s*=>)))/g;
const FUNCTION = /,\s*(async\s*)?(?:function\b[\w\s]{0,80}\(([^()]{0,200})\)|\(([^()]{0,200})\)\s*=>|([\w$]+)\s*=>)/;
const LONGEST_HEADING = 1000;

/** What fails a test without throwing, or belongs to the test's context. Each is tried if the file uses it. */
const OTHER_FAILURES: [form: string, used: RegExp, test: (stem: string) => string][] = [
  ['context', /\bt\.assert\./, (stem) => `(t) => ${stem}(t.assert)`],
  ['soft', /\bexpect\.soft\(/, () => '() => { expect.soft(1).toBe(2); }'],
  ['counted', /\bexpect\.assertions\(/, () => '() => { expect.assertions(1); }'],
  ['snapshot', /\.toMatchSnapshot\(/, () => '() => { expect(1).toMatchSnapshot(); }'],
  ['inline snapshot', /\.toMatchInlineSnapshot\(/, () => '() => { expect(1).toMatchInlineSnapshot(`2`); }'],
];

const FUNCTIONS = {
  plain: (stem: string) => `() => ${stem}()`,
  async: (stem: string) => `async () => { if (!(await ${stem}_later())) ${stem}(); }`,
  callback: (stem: string) => `(done) => { try { ${stem}(); } catch (error) { return done(error); } done(); }`,
  'context and callback': (stem: string) =>
    `(t, done) => { try { ${stem}(); } catch (error) { return done(error); } done(); }`,
};

/** `text` starts at a test's declaration. */
function kindOfFunction(text: string): keyof typeof FUNCTIONS {
  const [, isAsync, ...lists] = FUNCTION.exec(text) ?? [];
  const parameters = lists.join('');
  if (isAsync) return 'async';
  if (!/\b(done|cb|callback)\b/.test(parameters)) return 'plain';
  return parameters.includes(',') ? 'context and callback' : 'callback';
}

function declaredForms(source: string): CanaryForm[] {
  const group = /(?<![\w$.])(describe|suite|context)(?:\.\w+)?\s*\(/.exec(source)?.[1];
  return [...source.matchAll(DECLARATION)].map(({ 1: declare = '', 2: table, 3: modifiers = '', index }) => {
    const found = kindOfFunction(source.slice(index, index + LONGEST_HEADING));
    const kind = table !== undefined && found !== 'async' ? 'plain' : found;
    const callee = table === undefined ? declare + modifiers : `${declare}${table}([1])`;
    const within = index > 0 && source[index - 1] !== '\n' ? group : undefined;
    const test = (name: string, stem: string): string => `${callee}('${name}', ${FUNCTIONS[kind](stem)});`;
    return {
      form: [within, callee, kind].filter(Boolean).join(' '),
      isTest: true,
      code: (name, stem) => (within ? `${within}('${stem}', () => { ${test(name, stem)} });` : test(name, stem)),
    };
  });
}

function formsIn(source: string): CanaryForm[] {
  const [first] = source.matchAll(DECLARATION);
  if (first === undefined)
    return [{ form: 'script', isTest: false, code: (_, stem) => `try { ${stem}(); } catch { process.exit(1); }` }];
  const declare = first[1] ?? '';
  const others = OTHER_FAILURES.filter(([, used]) => used.test(source)).map(([form, , test]): CanaryForm => {
    return { form, isTest: true, code: (name, stem) => `${declare}('${name}', ${test(stem)});` };
  });
  const subtest: CanaryForm = {
    form: 'subtest',
    isTest: true,
    code: (name, stem) => `${declare}('${stem}${PARENT_SUFFIX}', (t) => t.test('${name}', () => ${stem}()));`,
  };
  return [...declaredForms(source), ...others, ...(/\b(t|ctx|context)\.test\(/.test(source) ? [subtest] : [])];
}

/**
 * Each returns at the first check that goes through. If none does, the first throws what a real assertion threw, as a
 * test would. The checks take some milliseconds, so the canaries of a file share their result.
 */
const checkers = (source: string, stem: string): string => `
function ${stem}(more) {
  const errors = [];
  for (const check of ${stem}.failure && !more ? [] : ${checksFor(source, 'plain')}) {
    try { check(); } catch (error) { errors.push(error); continue; }
    return;
  }
  const isReal = (error) => error.name !== 'TypeError' && error.name !== 'ReferenceError';
  const failure = ${stem}.failure = errors.find(isReal) || errors[0] || ${stem}.failure;
  Error.captureStackTrace(failure, ${stem});
  throw failure;
}
async function ${stem}_later(more) {
  for (const check of ${checksFor(source, 'awaited')}) {
    try { await check(); } catch { continue; }
    return true;
  }
}`;

export const canaries: CanaryPlanter = {
  takes: (file) => SOURCE.test(file),
  formsIn,
  // Blank lines before the tests keep the checks out of the excerpt that a runner prints.
  plant: (source, tests, stem) =>
    withCode(`${withCode(source, checkers(source, stem))}\n`, tests.map(({ code }) => code).join(' ')),
  exit: { failing: 'process.exit(1);', any: /process\.exit\b/ },
};
