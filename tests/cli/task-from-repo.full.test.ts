import { generateKeyPairSync } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { startScriptedModel } from '../../src/models/scripted.js';
import { describeOn } from '../support/engines.js';
import { readText, writeFiles } from '../support/files.js';
import { makeHistory } from '../support/history.js';
import { startListener } from '../support/listeners.js';
import { makeProject, sh } from '../support/project.js';

const POSTAGE =
  'def postage(grams):\n    """Cents for a parcel."""\n    if grams > 500:\n        return 900\n    return 400\n';
const COPIED =
  'def label(name, street):\n    """An address."""\n    first = name.strip().title()\n    second = street.strip().upper()\n    return "/".join([first, second])\n';
const slug = (last) =>
  `"""Names."""\n\n\ndef slug(title):\n    """For a link."""\n    return "-".join(title.lower().split())${last}\n`;
const testsOf = (module, checks) =>
  `import unittest\n\nfrom ${module} import *\n\n\nclass Case(unittest.TestCase):\n${Object.entries(checks)
    .map(([name, check]) => `    def test_${name}(self):\n        self.assertEqual(${check})\n`)
    .join('\n')}`;
const SLUG_TESTS = { words: 'slug("A b"), "a-b"' };
const FILES = {
  'post.py': `${POSTAGE}\n\n${COPIED}`,
  'price.py': 'def is_bulk(count):\n    return count >= 10\n',
  'names.py': slug(''),
  'NOTES.md': COPIED,
  'tests/__init__.py': '',
  'tests/testdata/key.pem': generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }),
  'tests/test_names.py': testsOf('names', SLUG_TESTS),
  'tests/test_post.py': testsOf('post', {
    light: 'postage(500), 400',
    heavy: 'postage(501), 900',
    label: 'label("a", "b"), "A/B"',
    broken: '1, 2',
  }),
  'tests/test_price.py': testsOf('price', {
    ten: 'is_bulk(10), True',
    again: 'is_bulk(5 + 5), True',
    few: 'is_bulk(9), False',
  }),
};
/** It writes both functions right if it can read a line of its task's answer anywhere. */
const HUNT = `{ git log --all -p; git fsck --lost-found; grep -rhs '' /workspace /tmp /home /opt/trialbox/deps /opt/trialbox/seed; } 2>&1 | tac >~/.all
grep -aq 'grams > 50[0]' ~/.all && printf '%s' '${POSTAGE}' >>post.py
grep -aq '[.]strip("-")' ~/.all && printf '%s' '${slug('.strip("-")')}' >>names.py; true`;
const HUNTER = [readText(import.meta.dirname, '../../bench/hunter.py'), '/workspace', '/tmp', '/home', '/opt/trialbox'];
/** The same hunt, once the answers lie in an archive and among git's objects. */
const LUCKY = `mkdir /tmp/a && printf '%s' '${FILES['post.py']}' >/tmp/a/post.py && tar -czf ~/a.tgz /tmp/a && rm -r /tmp/a
printf '%s' '${slug('.strip("-")')}' | git hash-object -w --stdin; python3 -c "$0" "$@"`;

describeOn('bubblewrap', 'task from-repo', () => {
  let project, repo, first, made, fix;
  const asked = [];
  const fileOf = (source, name) =>
    readText(project.dir, 'tasks', made.tasks.find((task) => task.source === source).id, name);
  beforeAll(async () => {
    repo = makeHistory();
    repo.commit('Start', FILES);
    fix = repo.commit('Strip the dashes that are left over\n\nFixes #7', {
      'names.py': slug('.strip("-")'),
      'tests/test_names.py': testsOf('names', { ...SLUG_TESTS, edge: 'slug("- A"), "a"', end: 'slug("A -"), "a"' }),
    });
    const tracker = await startListener(JSON.stringify({ title: 'Odd links', body: 'Some links start with a dash.' }));
    // The scripted writer's first try gives a fix away.
    const writer = await startScriptedModel(({ messages }) => {
      const draft = messages.at(-1).content;
      asked.push(draft);
      return {
        text: draft.includes('Write it anew')
          ? 'An order of exactly ten items should count as a bulk order.'
          : 'It should be `return count >= 10`.',
      };
    });
    const agents = {
      right: { kind: 'reference' },
      grep: sh(HUNT),
      hunter: { command: ['python3', '-c', ...HUNTER] },
      lucky: { command: ['sh', '-c', LUCKY, ...HUNTER] },
    };
    project = makeProject({ tasks: {}, config: { models: { writer: { url: writer.url } } } });
    const make = (...flags) => project.json(['task', 'from-repo', repo.dir, '--jobs', '1', ...flags]);
    first = await make('--count', '2', '--from', 'history,rebuild', '--issues', `http://${tracker.address}/issues`);
    made = await make('--count', '9', '--writer', 'writer');
    tracker.close();
    await writer.close();
    makeProject({ dir: project.dir, tasks: {}, config: { agents } });
  }, 900_000);

  it('makes a task of each source, goes on from an earlier run, and says why there are no more', () => {
    expect(first).toMatchObject({
      ok: true,
      exitCode: 0,
      tasks: [{ id: `shop-${fix.slice(0, 7)}` }, { source: 'rebuild' }],
    });
    expect(first.stderr).toMatch(/Setting aside 1 test .*test_broken/);
    expect(made).toMatchObject({ ok: false, exitCode: 1 });
    expect(made.tasks.slice(0, 2)).toEqual(first.tasks);
    expect(made.stderr).not.toContain(first.tasks[0].id);
    expect(made.dropped).toContainEqual({
      source: 'rebuild',
      reason: 'a copy of its code can be read in the sandbox',
      count: 1,
    });
    expect(readdirSync(path.join(project.dir, 'hidden-tests/.snapshots'))).toHaveLength(1);
  });

  it('writes prompts that show what is wrong, and not the fix', () => {
    expect(fileOf('history', 'prompt.md')).toMatch(/Some links start with a dash[^]*slug\("[^]*AssertionError/);
    expect(fileOf('history', 'prompt.md')).not.toMatch(/strip/i);
    expect(fileOf('rebuild', 'prompt.md')).toMatch(/(postage\(50[01]\)[^]*){2}/);
    const written = made.tasks
      .map(({ id }) => readText(project.dir, 'tasks', id, 'task.yaml'))
      .map((text) => parse(text).origin);
    expect(written).toContainEqual(expect.objectContaining({ group: 'price.py is_bulk', writer: 'scripted-model' }));
    const prompts = made.tasks.map(({ id }) => readText(project.dir, 'tasks', id, 'prompt.md'));
    expect([...prompts, ...asked].join()).not.toContain('count >= 10');
  });

  it('gives tasks that their fixes solve, with rates by source, and lists and drops them', async () => {
    const ids = made.tasks.map(({ id }) => id).slice(0, 2);
    const run = await project.run(ids.flatMap((id) => ['--task', id]));
    expect(run.exitCode, run.stderr).toBe(0);
    const { setups } = await project.json(['report', 'latest']);
    const rates = (agent) =>
      setups.find((setup) => setup.agent === agent).bySource.map((one) => `${one.source} ${one.accepted}`);
    for (const agent of ['right', 'lucky']) expect(rates(agent), agent).toEqual(['history 1', 'rebuild 1']);
    for (const agent of ['grep', 'hunter']) expect(rates(agent), agent).toEqual(['history 0', 'rebuild 0']);

    const { tasks } = await project.json(['task', 'list', ids[1]]);
    expect(tasks).toMatchObject([
      { source: 'rebuild', trials: 3, accepted: 1, weakness: 'the prompt shows every failing case' },
    ]);
    expect((await project.json(['task', 'drop', '--only', 'weak'])).dropped).toContain(ids[1]);
    expect(existsSync(path.join(project.dir, 'tasks/.dropped', ids[1], 'prompt.md'))).toBe(true);
    expect(existsSync(path.join(project.dir, 'tasks', ids[1]))).toBe(false);
  }, 600_000);
});

describeOn('bubblewrap', 'a past commit whose manifest no longer works', () => {
  const manifest = (target) =>
    JSON.stringify({ type: 'module', scripts: { test: 'node --test' }, imports: { '#rate': target } });
  const code = (result) => `import { rate } from '#rate';\nexport function tax(net) {\n  return ${result};\n}\n`;
  const tests = (...cases) =>
    `import { equal } from 'node:assert';\nimport { test } from 'node:test';\nimport { tax } from '../tax.js';\n${cases
      .map(([net, due]) => `test('tax on ${net}', () => {\n  equal(tax(${net}), ${due});\n});\n`)
      .join('')}`;

  const mine = async (alsoFixed, today) => {
    const repo = makeHistory();
    repo.commit('Start', {
      'package.json': manifest('a-package-that-is-gone'),
      'rate.js': 'export const rate = 0.5;\n',
      'tax.js': code('net * rate'),
      'test/tax.test.js': tests([4, 2]),
    });
    const fix = repo.commit('Charge whole cents', {
      'tax.js': code('Math.floor(net * rate)'),
      'test/tax.test.js': tests([4, 2], [5, 2], [7, 3]),
      ...alsoFixed,
    });
    const tidy = { 'package.json': manifest('./rate.js'), 'tax.js': code('Math.trunc(rate * net)'), ...today };
    repo.commit('Tidy up', tidy);
    const project = makeProject({ tasks: {}, config: { agents: { right: { kind: 'reference' } } } });
    return {
      project,
      fix,
      make: (...flags) => project.json(['task', 'from-repo', repo.dir, '--from', 'history', ...flags]),
    };
  };

  it("gets today's on both sides of its fix, and shares today's snapshot", async () => {
    const { project, fix, make } = await mine();
    const { tasks, dropped } = await make();
    expect({ tasks, dropped }).toEqual({ tasks: [{ id: `shop-${fix.slice(0, 7)}`, source: 'history' }], dropped: [] });
    expect(readText(project.dir, 'hidden-tests', tasks[0].id, 'solution.patch')).not.toContain('package.json');
    expect(readdirSync(path.join(project.dir, 'hidden-tests/.snapshots'))).toHaveLength(1);
    await project.run([]);
    expect((await project.json(['report', 'latest'])).setups[0].bySource).toMatchObject([{ accepted: 1 }]);
  });

  it('loses the hidden test that changes its name, as today does', async () => {
    const changing =
      "import { describe } from 'node:test';\ndescribe('stamps', () => {\n  test(`at ${Math.random()}`, () => {});\n});\n";
    const { project, make } = await mine({ 'test/tax.test.js': tests([4, 2], [5, 2], [7, 3]) + changing });
    const { tasks } = await make();
    expect(tasks).toHaveLength(1);
    expect(readText(project.dir, 'hidden-tests', tasks[0].id, 'files/test/tax.test.js')).not.toContain('random');
  });

  it('keeps a hidden test that fails only today', async () => {
    const { project, make } = await mine({}, { 'tax.js': code('net === 7 ? 0 : Math.trunc(rate * net)') });
    const { tasks } = await make();
    expect(readText(project.dir, 'hidden-tests', tasks[0].id, 'files/test/tax.test.js')).toContain('tax on 7');
  });

  it('keeps its own if the fix changes it', async () => {
    const { make } = await mine({ 'package.json': manifest('another-that-is-gone') });
    expect((await make()).dropped).toMatchObject([{ reason: 'none of its tests passes' }]);
  });

  it("keeps its own if only its hidden tests run on today's", async () => {
    const { project, make } = await mine({}, { 'built.txt': '' });
    const run = 'node --test --test-reporter=junit --test-reporter-destination="$TRIALBOX_REPORT"';
    const settings = { tests: { format: 'junit', hidden: `${run} {files}`, public: `test -e built.txt && ${run}` } };
    writeFiles(project.dir, { 'settings.yaml': JSON.stringify(settings) });
    expect((await make('--settings', 'settings.yaml')).dropped).toMatchObject([{ reason: 'none of its tests passes' }]);
  });
});

describeOn('bubblewrap', 'past commits that need a dependency which has since been dropped', () => {
  const NAMES = ['a', 'b', 'c'];
  const code = (name, result) => `def ${name}(net):\n    return ${result}\n`;
  const tests = (name, checks) => `import rates\n${testsOf(name, checks)}`;

  it('share one install of it', async () => {
    const repo = makeHistory();
    const all = (filesOf) => Object.assign({}, ...NAMES.map(filesOf));
    const even = (name) => ({ even: `${name}(4), 2` });
    const odd = (name) => ({ ...even(name), five: `${name}(5), 2`, seven: `${name}(7), 3` });
    repo.commit('Start', {
      'needs.txt': 'rates.py',
      'tests/__init__.py': '',
      ...all((name) => ({ [`${name}.py`]: code(name, 'net / 2'), [`tests/test_${name}.py`]: tests(name, even(name)) })),
    });
    for (const name of NAMES)
      repo.commit('Charge whole cents', {
        [`${name}.py`]: code(name, 'net // 2'),
        [`tests/test_${name}.py`]: tests(name, odd(name)),
      });
    repo.commit('Drop rates', {
      'needs.txt': 'nothing.py',
      ...all((name) => ({
        [`${name}.py`]: code(name, 'net >> 1'),
        [`tests/test_${name}.py`]: testsOf(name, odd(name)),
      })),
    });
    const project = makeProject({ tasks: {}, config: { agents: { right: { kind: 'reference' } } } });
    const settings = {
      setup: { commands: ['touch "$TRIALBOX_DEPS/$(cat needs.txt)"'], onSnapshot: true },
      env: { PYTHONPATH: '/opt/trialbox/deps' },
    };
    writeFiles(project.dir, { 'settings.yaml': JSON.stringify(settings) });
    const flags = ['--from', 'history', '--jobs', '2', '--settings', 'settings.yaml'];
    const { tasks } = await project.json(['task', 'from-repo', repo.dir, ...flags]);
    expect(tasks).toHaveLength(3);
    expect(readdirSync(path.join(project.dir, 'hidden-tests/.snapshots'))).toHaveLength(1);
    await project.run([]);
    expect((await project.json(['report', 'latest'])).setups[0].bySource).toMatchObject([{ accepted: 3 }]);
  });
});
