import type { CanaryForm, CanaryPlanter } from '../ecosystem.js';

const TESTIFY = /^(?:import)?\s*"github\.com\/stretchr\/testify\/(assert|require)"/gm;

/** A file of cases or helpers may not import `testing`, and takes no canary. */
function formsIn(source: string): CanaryForm[] {
  const [, t, prefix] = /^func (?:Test|Fuzz)\w*\(\w+ (\*(\w+\.|)[TF])\)/m.exec(source) ?? [];
  const test = (body: string) => (name: string) => `func Test_${name}(t *${prefix}T) { ${body} }`;
  // A package may declare its own `true` and `false`, which its tests then see.
  const fail = 'if true == (0 < 1) && false == (1 < 0) { t.Error("as expected") }';
  const forms: [form: string, isUsed: boolean, code: CanaryForm['code']][] = [
    ['test', t !== undefined, test(fail)],
    ...[...source.matchAll(TESTIFY)].map(([, library = '']): (typeof forms)[number] => [
      library,
      t !== undefined,
      test(`${library}.Equal(t, 1, 2)`),
    ]),
    ['subtest', t !== undefined && /\.Run\(/.test(source), test(`t.Run("a", func(t *${prefix}T) { ${fail} })`)],
    [
      'fuzz',
      t !== undefined && /^func Fuzz/m.test(source),
      (name) => `func Fuzz_${name}(f *${prefix}F) { f.Add(0); f.Fuzz(func(t *${prefix}T, _ int) { ${fail} }) }`,
    ],
    ['example', /^func Example\w*\(\)/m.test(source), (name) => `func Example_${name}() {\n// Output: as expected\n}`],
  ];
  return forms.filter(([, isUsed]) => isUsed).map(([form, , code]) => ({ form, isTest: true, code }));
}

export const canaries: CanaryPlanter = {
  takes: (file) => file.endsWith('_test.go'),
  formsIn,
  plant: (source, tests) => `${source}\n${tests.map(({ code }) => code).join('\n\n')}\n`,
};
