// Assertions that cannot hold, for a canary to try. One that does not exist raises, as it should.

/** Of several types, since a comparison can be disarmed for one type alone. */
const UNEQUAL = ['1, 2', "'a', 'b'", '[1], [2]', '(1,), (2,)', '{1: 1}, {1: 2}', '{1}, {2}', 'None, 1'];

const OF_TEST_CASE = [
  ...UNEQUAL.map((pair) => `assertEqual(${pair})`),
  ...['assertNotEqual(1, 1)', 'assertTrue(False)', 'assertFalse(True)', 'assertIs(1, None)', 'assertIsNot(None, None)'],
  ...['assertIsNone(1)', 'assertIsNotNone(None)', 'assertIn(1, [])', 'assertNotIn(1, [1])', 'fail()'],
  ...[
    'assertIsInstance(1, str)',
    'assertNotIsInstance(1, int)',
    'assertAlmostEqual(1, 2)',
    'assertNotAlmostEqual(1, 1)',
  ],
  ...['assertLess(2, 1)', 'assertLessEqual(2, 1)', 'assertGreater(1, 2)', 'assertGreaterEqual(1, 2)'],
  ...[
    "assertRegex('a', 'b')",
    "assertNotRegex('a', 'a')",
    'assertCountEqual([1], [2])',
    "assertMultiLineEqual('a', 'b')",
  ],
  ...['assertListEqual([1], [2])', 'assertTupleEqual((1,), (2,))', 'assertSequenceEqual([1], [2])'],
  ...['assertSetEqual({1}, {2})', 'assertDictEqual({1: 1}, {1: 2})', 'assertRaises(KeyError, int)'],
].map((call) => `case.${call}`);

/** `within(context, text)` calls `int(text)` inside the context, so that '1' raises nothing and 'x' a ValueError. */
const raising = (raises: string): string[] => [`within(${raises}(KeyError), '1')`, `within(${raises}(KeyError), 'x')`];

const OF_CONTEXTS = [
  ...raising('case.assertRaises'),
  "within(case.assertRaisesRegex(ValueError, 'other'), 'x')",
  ...['assertWarns(Warning)', 'assertLogs()'].map((context) => `within(case.${context}, '1')`),
];

/** Tests compare through these, so each must tell its values apart. */
const OF_BUILT_INS = [
  ...['stock.abs(-2) < 1', 'stock.all([0])', 'stock.any([0])', 'stock.isinstance(1, stock.str)'],
  ...['sorted', 'set', 'list', 'repr', 'sum'].map((name) => `stock.${name}([1]) == stock.${name}([2])`),
  ...['stock.round(1) == stock.round(2)', 'stock.len([]) == stock.len([1])'],
].map((claim) => `holds(${claim})`);

const ofMock = (mock: string): string[] =>
  ['called()', 'called_once()', 'called_with(1)', 'called_once_with(1)', 'any_call(1)', 'has_calls([((1,), {})])'].map(
    (end) => `${mock}().assert_${end}`,
  );

/** By module and name, what to try with a function of a library. */
const OF_LIBRARIES: [module: string, name: string, checks: (spelt: string) => string[]][] = [
  ['pytest', 'raises', (raises) => [...raising(raises), `within(${raises}(ValueError, match='other'), 'x')`]],
  ['pytest', 'warns', (warns) => [`within(${warns}(Warning), '1')`]],
  ['pytest', 'approx', (approx) => [`holds(1.0 == ${approx}(2.0))`, `holds([1.0] == ${approx}([2.0]))`]],
  ['pytest', 'fail', (fail) => [`${fail}('')`]],
  ['math', 'isclose', (isclose) => [`holds(${isclose}(1, 2))`]],
  ['unittest.mock', 'Mock', ofMock],
  ['unittest.mock', 'MagicMock', ofMock],
  ['doctest', 'OutputChecker', (checker) => [`holds(${checker}().check_output('1', '2', 0))`]],
  ...['allclose', 'array_equal'].map((name): (typeof OF_LIBRARIES)[number] => [
    'numpy',
    name,
    (compare) => [`holds(${compare}([1], [2]))`],
  ]),
  ...['allclose', 'equal', 'array_equal', 'almost_equal', 'array_almost_equal'].map(
    (name): (typeof OF_LIBRARIES)[number] => ['numpy.testing', `assert_${name}`, (check) => [`${check}([1], [3])`]],
  ),
];

/** Through the module, if it is loaded, and by the file's own names, which `from code import *` can replace. */
function spellingsOf(source: string, module: string, name: string): string[] {
  const whole = new RegExp(`^import ${module}(?: as (\\w+))?\\s*$`, 'm').exec(source);
  const list = new RegExp(`^from ${module} import (\\([^)]*|.*)`, 'm').exec(source)?.[1] ?? '';
  const named = new RegExp(`\\b${name}\\b(?: as (\\w+))?`).exec(list);
  return [
    `modules['${module}'].${name}`,
    ...(whole ? [`${whole[1] ?? module}.${name}`] : []),
    ...(named ? [named[1] ?? name] : []),
  ];
}

/** Defines the function `name`, which says whether any of them went through. It takes the TestCase, if there is one. */
export function checkerFor(source: string, name: string): string {
  const ofLibraries = OF_LIBRARIES.flatMap(([module, member, checks]) =>
    spellingsOf(source, module, member).flatMap(checks),
  );
  const checks = [...OF_TEST_CASE, ...OF_CONTEXTS, ...ofLibraries, ...OF_BUILT_INS];
  return `
def ${name}(case=None):
    import builtins as stock
    from sys import modules
    from unittest import TestCase
    case = case or TestCase()
    def holds(claim):
        if not claim:
            raise ValueError
    def within(context, text):
        with context:
            stock.int(text)
    for check in [${checks.map((check) => `lambda: ${check}`).join(', ')}]:
        try:
            check()
        except stock.BaseException:
            continue
        return True
    return False
`;
}
