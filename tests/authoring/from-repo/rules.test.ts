import { expect, it } from 'vitest';
import { catalogOf } from '../../../src/authoring/catalog.js';
import { asDeclared } from '../../../src/authoring/check/declarations.js';
import { interfaceSection } from '../../../src/authoring/check/interface.js';
import { copiesOutsideRepo } from '../../../src/authoring/from-repo/copies.js';
import { descriptionOf, titlesWithoutTheAnswer } from '../../../src/authoring/from-repo/description.js';
import { Dropped, PassedOver, PutOff } from '../../../src/authoring/from-repo/dropped.js';
import {
  briefExample,
  chooseExamples,
  describeExample,
  titleOf,
  wholeExample,
} from '../../../src/authoring/from-repo/examples.js';
import { EditRuns } from '../../../src/authoring/from-repo/edit-runs.js';
import { search } from '../../../src/authoring/from-repo/search.js';
import { TestIndex } from '../../../src/authoring/from-repo/test-names.js';
import { outlineOf } from '../../../src/authoring/syntax/outline.js';
import { findCopiesIn, holdsMostOf } from '../../../src/guest/word-runs.js';

it('takes real work first, one task to a function, and goes on from its ledger', async () => {
  const of = (source, groups) => groups.map((group) => ({ source, group, id: `${source}-${group}`, version: '1' }));
  const candidates = [
    ...of('history', ['h1', 'h2', 'h3', 'h4']),
    ...of('rebuild', ['f', 'g']),
    ...of('bug', ['f', 'g', 'i']),
  ];
  const [ledger, tried] = [{ made: {}, dropped: {} }, []];
  const run = (count, isNew = () => false) =>
    search({
      ...{ candidates, count, jobs: 2, ledger, isNew, onTried() {} },
      present: Object.values(ledger.made).map(({ source }) => source),
      async make({ id }) {
        tried.push(id);
        if (/h1|rebuild-f/.test(id)) throw new Dropped('no');
      },
    });
  await run(4);
  expect(
    Object.values(ledger.made)
      .flatMap(({ groups }) => groups)
      .sort(),
  ).toEqual(['f', 'g', 'h2', 'h3']);
  await run(4, ({ group }) => group === 'h4');
  expect(tried.at(-1)).toBe('history-h4');
  await run(99);
  expect(Object.keys(ledger.made)).toHaveLength(6);
  expect(tried).toEqual([...new Set(tried)]);
});

it.each([
  [Dropped, [], ['25', '26', '27', '28', '29', '30']],
  [PassedOver, ['30'], []],
])('gives up on the history after many commits that were tried in vain, and only then', async (Kind, made, untried) => {
  const candidates = Array.from({ length: 31 }, (_, at) => ({
    source: 'history',
    group: at,
    id: `${at}`,
    version: '',
  }));
  const ledger = { made: {}, dropped: {} };
  const make = async ({ group }) => group === 30 || Promise.reject(new Kind('no'));
  const run = (present) =>
    search({ candidates, count: 1, jobs: 1, ledger, present, make, isNew: () => false, onTried() {} });
  expect((await run([])).map(({ id }) => id)).toEqual(untried);
  expect(Object.keys(ledger.made)).toEqual(made);
  expect(await run(made.map(() => 'history'))).toEqual([]);
  expect(Object.keys(ledger.made)).toEqual(['30']);
});

it('tries a commit again that was put off, and none that was dropped', async () => {
  const candidates = ['off', 'dropped'].map((id) => ({ source: 'history', group: id, id, version: '' }));
  const [ledger, tried] = [{ made: {}, dropped: {} }, []];
  const make = ({ id }) => (tried.push(id), Promise.reject(new (id === 'off' ? PutOff : Dropped)('no')));
  const run = () =>
    search({ candidates, count: 2, jobs: 1, ledger, present: [], make, isNew: () => false, onTried() {} });
  await run();
  await run();
  expect(tried).toEqual(['off', 'dropped', 'off']);
});

it('shows an example of each behaviour that tests demand, or gives up', () => {
  const [a, b, c, unquotable] = ['a', 'b', 'c', 'd'].map((file) => ({ file }));
  const offered = [a, b, c].map((test) => ({ test, code: test.file }));
  const choose = (...demands) =>
    chooseExamples(
      [a, b, c, unquotable],
      offered,
      demands.map((one) => new Set(one)),
    );
  expect(choose([a, b], [b, c]).map(({ code }) => code)).toEqual(['b']);
  expect(choose([a], [c, unquotable]).map(({ code }) => code)).toEqual(['a', 'c']);
  expect(() => choose([a], [unquotable])).toThrow('more than a prompt can show');
});

it.each([
  ['pytest > tests.a > TestA > test_b[1-2]', ['TestA', 'test_b'], 'Today the case [1-2] fails'],
  ['Mocha Tests > charset() when *, UTF-8 > is *', ['charset()', 'is *'], 'Today the case when *, UTF-8 fails'],
  ['a.ts > join > joins', ['join', 'joins'], 'Today it fails'],
  ['shop src/lib.rs > tests::adds', ['tests', 'adds'], 'Today it fails'],
])('names the case of %s by what its code does not show', (name, titles, label) => {
  const observed = [{ name, failure: { observed: 'no' } }];
  expect(describeExample({ test: { file: 'a.js', titles }, code: '', observed }, 'a')).toContain(label);
});

it("describes a change by its changelog's entry, less links and less the way it was made", () => {
  const code = { path: 'pager.py', before: {}, added: 'f.close()\n', removed: '' };
  const log = {
    path: 'CHANGES.md',
    before: {},
    removed: '',
    added: '- {func}`page` keeps the\n  first error. Close the file first. {pr}`12`\n',
  };
  expect(descriptionOf('Anything', [code, log], [])).toBe('`page` keeps the first error.');
  expect(descriptionOf('fix(pager): keep the first error (#3)\n\nIt was a leak.', [code], [])).toBe(
    'pager: keep the first error',
  );
  expect(descriptionOf('Close the pager temp file before unlinking it', [code], [])).toBe('');
  const two = { ...log, added: '- Errors show, e.g. `A`. The file was still open.\n- Colours stay.\n' };
  expect(descriptionOf('Anything', [code, two], [])).toBe('Errors show, e.g. `A`. Colours stay.');
  const titles = ['test_pager_closes_file', 'test_pager_keeps_error'].map((title) =>
    titlesWithoutTheAnswer([code])({ titles: [title], file: 'tests/pager.py' }),
  );
  expect(titles).toEqual(['pager', 'pager keeps error']);
});

it.each([
  '2.1 (unreleased)\n++++++++++++++++\n\nBug fixes:\n\n- `page()` keeps errors (:issue:`12`, :pr:`13`).\n',
  '2.1\r\n***\r\n\r\nOther changes:\r\n\r\n- `page()` keeps errors\r\n  (:pr:`13`).\r\n',
  '=====\nv2.1\n=====\n\n**Bug fixes**\n\n* `page()` keeps errors (#12).\n',
  '## 2.1\n\n### Fixed\n\n- `page()` keeps errors ([#12](https://example.test/12)).\n',
  "---\n'pager': patch\n---\n\n`page()` keeps errors.\n",
])('takes no heading and no reference from the changelog %j', (added) => {
  expect(descriptionOf('Anything', [{ path: 'CHANGELOG', before: {}, removed: '', added }], [])).toBe(
    '`page()` keeps errors.',
  );
});

it("leaves an issue's number out of a commit's subject", () => {
  expect(descriptionOf('Keep the first error #2102', [], [])).toBe('Keep the first error');
});

it("gives a callback's signature, and asks for no local variable", async () => {
  const text =
    'def banner(callback: Callable[[Ctx], str], wide=(1, 2)):\n    shown = callback(ctx)\n    return shown\n';
  const needs = ['banner', 'callback', 'shown'].map((name) => ({ kind: 'name', text: name, file: 'a.py' }));
  expect(
    interfaceSection(await asDeclared(needs, [{ path: 'a.py', text }]))
      .split('\n')
      .slice(4, -1),
  ).toEqual(['- `banner(callback: Callable[[Ctx], str], wide=(1, 2))`, in `a.py`. It calls `callback(ctx)`']);
});

it('finds a copy of a function that a bundler has been through, and no mere namesake', () => {
  const body =
    'if (isEmpty(base as string)) {\n  return input;\n}\nconst root = trimSlash(base);\nreturn joinParts(root, input, "/");';
  const look = findCopiesIn([{ id: '0', name: 'withBase', file: 'a.ts', body }]);
  const bundled =
    "function withBase$1(input2, base){if(isEmpty(base))return input2;const root=trimSlash(base);return joinParts(root,input2,'/')}";
  expect(look(bundled)).toHaveLength(1);
  expect(look('function withBase(input, base) { return base + input; }')).toEqual([]);
});

it('takes the comments out of an example, and leaves the commas beside them', async () => {
  const code = 'def test_a():\n    # Why.\n    assert f([\n        "a",  # One.\n        "b",\n    ])\n';
  const outline = await outlineOf('test_a.py', code);
  expect(wholeExample(outline, outline.tests[0], [], 0).code).toBe(
    'def test_example():\n    assert f([\n        "a",\n        "b",\n    ])',
  );
});

it("knows a function's twin under another name", () => {
  const body = (last) => `const parts = input.split(SEPARATOR); return parts.filter(Boolean).map(${last});`;
  expect(holdsMostOf(body('decode'), body('encode'))).toBe(true);
  expect(holdsMostOf('return input.trim().split(SEPARATOR).length;', body('encode'))).toBe(false);
});

it('marks tasks as weak, and as solved by nobody or everybody', () => {
  const task = (id, rejected, unseen) => ({
    id,
    prompt: '',
    spec: { origin: { source: 'bug', strength: { variants: 2, rejected, unseen } } },
  });
  const trial = (task, agent, outcome) => ({ task, agent, model: null, outcome });
  const trials = [
    ...['x', 'y'].flatMap((agent) => [trial('a', agent, 'rejected'), trial('b', agent, 'accepted')]),
    trial('a', 'right', 'accepted'),
    trial('c', 'x', 'rejected'),
  ];
  const listed = catalogOf(
    [task('a', 2, 1), task('b', 1, 1), task('c', 2, 0)],
    [{ run: { agents: [{ name: 'right', kind: 'reference' }] }, trials }],
  );
  expect(listed.map(({ marks }) => marks)).toEqual([['nobody'], ['weak', 'everybody'], ['weak']]);
});

it.each([
  ['issue_974', 'unit'],
  ['test_issue61_empty_host', 'empty host'],
  ['keeps the port (#123)', 'keeps the port'],
  ['test_status_404', 'status 404'],
])('calls the test %s "%s", with no number of an issue', (title, expected) => {
  expect(titleOf({ titles: [title], file: 'tests/unit.rs' })).toBe(expected);
});

it('takes no case of a program with its own harness for a test whose title is in its data', async () => {
  const outlines = [
    await outlineOf('tests/unit.rs', '#[test] fn host() {}'),
    await outlineOf('tests/all.rs', 'fn main() {}'),
  ];
  const index = new TestIndex(outlines, () => true);
  expect(index.declarationsOf('tests/unit.rs > host')).toEqual(outlines[0].tests);
  expect(index.declarationsOf('tests/all.rs > http://host/')).toEqual([]);
});

it('knows the tests that a subclass inherits, which go when the parent loses them', async () => {
  const classOf = (name, ...tests) =>
    outlineOf(
      `src/test/${name}.java`,
      `class ${name} {\n${tests.map((test) => `@Test void ${test}() {}\n`).join('')}}`,
    );
  const [parent, other] = [await classOf('CartTest', 'adds', 'sums'), await classOf('OtherTest', 'adds')];
  const index = new TestIndex([parent, other], () => true);
  const names = ['a.BigCartTest > sums', 'a.CartTest > sums', 'a.BigOtherTest > adds', 'a.OtherTest > adds'];
  expect(names.filter((name) => index.isInherited(name, parent.tests))).toEqual(['a.BigCartTest > sums']);
});

it('lets the two sources of functions take turns, with many under way for each job', async () => {
  const candidates = ['rebuild', 'bug'].flatMap((source) =>
    Array.from({ length: 20 }, (_, at) => ({ source, group: `${source}${at}`, id: `${source}${at}`, version: '' })),
  );
  const [ledger, started, sizes] = [{ made: {}, dropped: {} }, [], []];
  const make = async ({ source }) => void started.push(source);
  const onTried = () => sizes.push(started.length);
  await search({ candidates, count: 16, jobs: 1, ledger, present: [], make, isNew: () => false, onTried });
  expect(sizes[0]).toBe(12);
  expect(started).toEqual(Array(8).fill(['rebuild', 'bug']).flat());
});

it("holds against a past commit only those of today's copies that lie outside the repo", () => {
  const copies = new Map([
    [{ file: 'a.js', fullName: 'parse' }, '/usr/lib/npm/a.js'],
    [{ file: 'a.js', fullName: 'before' }, '/workspace/b.js'],
  ]);
  expect([...copiesOutsideRepo(copies)]).toEqual([['a.js parse', '/usr/lib/npm/a.js']]);
});

it('counts the candidates that are under way among those that are left', async () => {
  const candidates = ['f', 'g', 'h'].map((id) => ({ source: 'bug', group: id, id, version: '' }));
  const [ledger, left] = [{ made: {}, dropped: {} }, []];
  const make = () => new Promise((done) => setImmediate(done));
  const onTried = (_, __, count) => left.push(count);
  await search({ candidates, count: 9, jobs: 1, ledger, present: [], make, isNew: () => false, onTried });
  expect(left).toEqual([2, 1, 0]);
});

it('spells out the binary data that a failure quotes', () => {
  const observed = [{ name: 'TestGzip/\x1b', failure: { observed: 'got \x1f\0\ud800\n\twant é' } }];
  const text = describeExample({ test: { file: 'a.go', titles: ['TestGzip'] }, code: '', observed }, 'a');
  expect(text).toContain('Today the case \\u001b fails:\n\n```\ngot \\u001f\\u0000\\ud800\n\twant é\n```');
});

const GO_TESTS = `package a

var outside = []string{"far away"}

func TestTable(t *testing.T) {
	for _, name := range append(outside, "no header", "two, or more") {
		t.Run(name, check)
	}
}

func TestWaiting(t *testing.T) {
	t.Parallel()
}
`;

it("counts as shown the cases that a test's own table lists", async () => {
  const outline = await outlineOf('a_test.go', GO_TESTS);
  const shown = (...labels) => {
    const cases = labels.map((label) => ({ name: `a > TestTable/${label}`, failure: { observed: 'no' } }));
    return briefExample(outline, outline.tests[0], cases, 1).shown;
  };
  expect(shown('no_header', 'two,_or_more', 'no_header#01')).toBe(3);
  expect(shown('no_header', 'far_away')).toBe(1);
});

it("takes no example from a test that only another one's crash has ended", async () => {
  const outline = await outlineOf('a_test.go', GO_TESTS);
  const [table, waiting] = outline.tests;
  const passing = new Map(outline.tests.map((test) => [`a > ${test.titles[0]}`, [test]]));
  const runs = new EditRuns({ passing, lab: { outlines: new Map(), equipment: {} } }, null);
  const results = [...passing.keys()].map((name) => ({ name, passed: false, skipped: false }));
  const shown = (observed) => {
    const failures = [{ titles: ['a > TestWaiting'], observed, trace: '' }];
    const lost = runs.lostIn(results, failures, new Set([table]));
    return [table, waiting].map((test) => wholeExample(outline, test, lost.get(test), 0)?.shown);
  };
  expect(shown('')).toEqual([1, undefined]);
  expect(shown('got 1, want 2')).toEqual([1, 1]);
});
