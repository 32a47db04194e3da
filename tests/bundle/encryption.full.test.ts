// The model is scripted. The sandbox, the gateway, the tests and the `age` program are real.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, renameSync, statSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { assertProtected } from '../../src/batch/plan.js';
import { ContentReader } from '../../src/bundle/content.js';
import { promptFileOf, readPrompt } from '../../src/bundle/inputs.js';
import { isUnsummed, kindOf } from '../../src/bundle/layout.js';
import { findTrial, readBundle } from '../../src/bundle/reader.js';
import { trajectoryOf } from '../../src/bundle/sharing/atif.js';
import { FolderWriter } from '../../src/bundle/writer.js';
import { SecretMask } from '../../src/common/secrets.js';
import { readConfigDocument } from '../../src/config/load.js';
import { inOrder, startScriptedModel } from '../../src/models/scripted.js';
import { ContentFilter } from '../../src/viewer/content-filter.js';
import { describeIfPresent, describeOn } from '../support/engines.js';
import { readText, readUnpacked, tempDir, writeFiles } from '../support/files.js';
import { makeKey } from '../support/keys.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK, NODE_TASK } from '../support/tasks.js';
import { eventually, printed } from '../support/waiting.js';

const whyNoAge = spawnSync('age', ['--version']).error ? 'the age program is not installed' : null;
const filesIn = (dir) =>
  readdirSync(dir, { recursive: true }).filter((name) =>
    statSync(path.join(dir, name), { throwIfNoEntry: false })?.isFile(),
  );
const leaksIn = (dir) =>
  readdirSync(dir, { recursive: true }).filter(
    (name) =>
      name.includes('CANARY') || (filesIn(dir).includes(name) && readUnpacked(path.join(dir, name)).includes('CANARY')),
  );
const key = await makeKey();
const encryption = { recipients: [(await makeKey()).recipient, key.recipient] };

describeOn('bubblewrap', 'an encrypted run', (engine) => {
  const task = {
    ...NODE_TASK,
    prompt: 'Fix add(). CANARY-prompt',
    repo: { ...NODE_TASK.repo, 'notes.txt': 'CANARY-result\n' },
    hidden: {
      'hidden/CANARY-file.test.js': NODE_TASK.hidden['hidden/add.test.js'].replace('adds negatives', 'CANARY-test'),
    },
  };
  const command = `cat notes.txt; echo '// CANARY-patch' >> src/sum.js`;
  let model, project, run, dir;
  beforeAll(async () => {
    const steps = [{ calls: [{ tool: 'run_shell_command', args: { command } }] }, { text: 'CANARY-summary' }];
    model = await startScriptedModel(inOrder(steps));
    const agents = { builtin: {}, mine: sh(`sed -i 's/a - b/a + b/' src/sum.js # CANARY-command`) };
    project = makeProject({
      engine,
      tasks: { sum: task },
      config: { encryption, agents, models: { m: { url: model.url } } },
    });
    run = await project.json(['run', '--min-score', '90']);
    dir = run.trials.find(({ agent }) => agent === 'builtin').dir;
  });
  afterAll(() => model.close());

  test('holds no canary in any file or name, and is gated from its metadata', () => {
    expect([run.exitCode, ...run.trials.map(({ outcome }) => outcome)]).toEqual([3, 'accepted', 'rejected']);
    expect(leaksIn(run.runDir)).toEqual([]);
    const plain = filesIn(run.runDir).filter((name) => kindOf(name) === 'content' && !name.endsWith('.age'));
    expect(plain).toEqual(['report.html']);
    for (const folder of [run.runDir, dir])
      execFileSync('sha256sum', ['--check', '--quiet', 'SHA256SUMS'], { cwd: folder });
    const sums = readText(run.runDir, 'SHA256SUMS');
    expect(
      filesIn(run.runDir).filter((name) => !/^trials/.test(name) && !isUnsummed(name) && !sums.includes(name)),
    ).toEqual([]);
  });

  describeIfPresent('with the age program', whyNoAge, () => {
    test('every file decrypts, and each canary is where it was planted', () => {
      const age = (file) => execFileSync('age', ['--decrypt', '--identity', key.file, file], { encoding: 'latin1' });
      const encrypted = filesIn(run.runDir).filter((name) => name.endsWith('.age'));
      const texts = new Map(encrypted.map((name) => [path.join(run.runDir, name), age(path.join(run.runDir, name))]));
      expect(texts.get(`${dir}/model.jsonl.age`)).toMatch(/CANARY-prompt[^]*"role":"tool"[^\n]*CANARY-result/);
      expect(texts.get(`${dir}/changes.patch.age`)).toContain('+// CANARY-patch');
      expect(texts.get(`${dir}/tests/hidden.xml.age`)).toContain('CANARY-test');
      const tasks = texts.get(`${run.runDir}/inputs/${task.spec.classification}/tasks.tar.gz.age`);
      expect(gunzipSync(Buffer.from(tasks, 'latin1')).toString()).toContain('CANARY-file.test.js');
      expect(texts.get(`${run.runDir}/inputs/config.json.age`)).toContain('CANARY-command');
    });
  });

  test('show and report give content only with the identity', async () => {
    const print = async (...args) => (await project.start(args)).stdout;
    const without = await print('show', 'latest', 'builtin');
    expect(without).toMatch(/rejected +2 of 2 hidden tests failed\n[^]*encrypted: add --identity/);
    expect(await print('show', 'latest', 'builtin', '--identity', key.file)).toMatch(/CANARY-test[^]*CANARY-summary/);
    expect(await print('report', 'latest', '--identity', key.file)).toContain('CANARY-test');
    const wrong = await project.start(['report', 'latest', '--identity', (await makeKey()).file]);
    expect([wrong.exitCode, wrong.stderr]).toEqual([2, expect.stringContaining('does not open')]);
  });

  test('the prompt is read from its archive, for the viewer and for a trajectory with no model call', async () => {
    const [bundle, content] = [readBundle(run.runDir), await ContentReader.open(key.file)];
    const { steps } = JSON.parse(await trajectoryOf(bundle, findTrial(bundle, 'mine'), content));
    expect(steps).toMatchObject([{ message: expect.stringContaining('CANARY-prompt') }, { source: 'agent' }]);
    const promptFor = (reader) => new ContentFilter(bundle, reader, { fileBytes: 1e9, partChars: 100 }).prompt('sum');
    expect([await promptFor(content), await promptFor(new ContentReader())]).toEqual([`${task.prompt}\n`, null]);
    const wrong = await ContentReader.open((await makeKey()).file);
    await expect(readPrompt(promptFileOf(bundle, 'sum'), 'sum', wrong)).rejects.toThrow('does not open');
  });

  test('a regrade needs the identity, and stores nothing in plain', async () => {
    expect((await project.start(['regrade', 'latest'])).stderr).toContain('Add --identity');
    const { trials } = await project.json(['regrade', 'latest', '--identity', key.file]);
    expect(trials.map(({ grade, outcome }) => `${grade} ${outcome}`)).toEqual(['1 accepted', '1 rejected']);
    expect(leaksIn(run.runDir)).toEqual([]);
  });
});

describeOn('bubblewrap', 'an encrypted run that was killed', (engine) => {
  test('leaves nothing in plain, and resumes from the original files or with the identity', async () => {
    let isHolding = true;
    const model = await startScriptedModel(({ messages }) => ({
      text: 'Go on.',
      delayMs: isHolding && messages[0].content === 'wait' ? 600_000 : 0,
    }));
    onTestFinished(() => model.close());
    const ask = `fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body: JSON.stringify({ messages: [{ role: "user", content: "wait" }] }) })`;
    // Enough output that whole blocks are on disk when it is killed.
    const agents = { mine: sh(`yes CANARY-output | head -c 200000; node -e '${ask}'; echo 42 > answer.txt`) };
    const config = { encryption, agents, models: { m: { url: model.url } } };
    const project = makeProject({ engine, config, tasks: { answer: { ...ANSWER_TASK, prompt: 'CANARY' } } });
    const child = project.start(['run']);
    const runDir = /into (.*)/.exec(await printed(child, 'Running '))[1];
    const log = path.join(runDir, 'trials/answer__mine__m__1/stdout.log');
    await eventually(() => statSync(`${log}.age`, { throwIfNoEntry: false })?.size > 190_000);
    child.kill('SIGKILL');
    await child;
    isHolding = false;
    expect(leaksIn(runDir)).toEqual([]);
    expect(await (await ContentReader.open(key.file)).text(log)).toMatch(/^CANARY-output\n/);
    const copy = path.join(tempDir(), 'copy');
    cpSync(runDir, copy, { recursive: true, verbatimSymlinks: true });

    const resume = (...args) => project.json(['resume', ...args]);
    const original = readText(project.dir, 'trialbox.yaml');
    writeFiles(project.dir, {
      'trialbox.yaml': original.replace('CANARY', 'OTHER'),
      'tasks/answer/prompt.md': 'Another.',
    });
    expect((await resume('latest')).error).toMatch(/only a digest of agents\.mine\.command[^]*--identity/);
    // Slurm would store this output in plain.
    const job = await project.start(['slurm-job', runDir, '--shard', '1/1']);
    expect([job.exitCode, job.stderr.includes('digest')]).toEqual([1, false]);
    const jobLog = /--identity FILE (.*)\.age/.exec(job.stderr)[1];
    expect(await (await ContentReader.open(key.file)).text(jobLog)).toContain('only a digest');
    writeFiles(project.dir, { 'trialbox.yaml': original });
    expect((await resume('latest')).error).toMatch(/have changed since the run began[^]*--identity/);
    writeFiles(project.dir, { 'tasks/answer/prompt.md': 'CANARY' });
    expect((await resume('latest')).trials).toMatchObject([{ outcome: 'accepted' }]);

    for (const name of ['tasks', 'trialbox.yaml'])
      renameSync(path.join(project.dir, name), path.join(project.dir, `${name}.gone`));
    expect((await resume(copy, '--identity', key.file)).trials).toMatchObject([{ outcome: 'accepted' }]);
    expect([runDir, copy].flatMap(leaksIn)).toEqual([]);
  });
});

describe('encrypted files', () => {
  const write = async (chunks) => {
    const writer = new FolderWriter(tempDir(), new SecretMask(), encryption.recipients);
    await writer.copy('changes.patch', chunks);
    return path.join(writer.dir, 'changes.patch');
  };

  test('read back whole, around the size of a block too', async () => {
    const content = await ContentReader.open(key.file);
    const sizes = fc.array(fc.constantFrom(0, 1, 65_535, 65_536, 65_537), { maxLength: 3 });
    const property = fc.asyncProperty(sizes, async (lengths) => {
      const chunks = lengths.map((length, at) => Buffer.alloc(length, at + 1));
      expect((await content.bytes(await write(chunks))).equals(Buffer.concat(chunks))).toBe(true);
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test('stay unread with no identity, and one that was cut short is refused', async () => {
    const file = await write([Buffer.alloc(100_000)]);
    const none = await ContentReader.open();
    expect([existsSync(file), none.stateOf(file), await none.text(file)]).toEqual([false, 'encrypted', null]);
    truncateSync(`${file}.age`, 70_000);
    await expect((await ContentReader.open(key.file)).bytes(file)).rejects.toThrow('is damaged, or was cut short');
  });

  test('an identity file may be saved as on Windows, and a bad one is never quoted', async () => {
    const open = (text) => ContentReader.open(path.join(writeFiles(tempDir(), { key: text }), 'key'));
    const content = await open(`\ufeff# mine\r\n\r\n${key.identity} \r\n`);
    expect(await content.text(await write([Buffer.from('é')]))).toBe('é');
    await expect(open(key.recipient)).rejects.toThrow('line 1, is a public key');
    await expect(open('# nothing\n')).rejects.toThrow('holds no age identity');
    await expect(open(key.identity.slice(0, -1))).rejects.toThrow(/^\S+, line 1, is not an age identity\.\n[^1]*$/);
  });
});

test('a confidential task needs a valid recipient', async () => {
  const check = (config) =>
    assertProtected([{ id: 'pay', spec: { classification: 'confidential' } }], readConfigDocument(config, 'x'));
  await expect(check({})).rejects.toThrow('A confidential task needs encryption, and there is none for pay');
  await expect(check({ encryption: { recipients: [`age1${'q'.repeat(58)}`] } })).rejects.toThrow(
    'recipients[0] is not a valid',
  );
  expect(() => check({ encryption: { recipients: [key.identity] } })).toThrow(
    /^(?![^]*SECRET-KEY)[^]*must be a public key/,
  );
  await check({ encryption });
});
