// What a setup gets of the host, and what it may not keep.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, lstatSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { SILENT } from '../../../src/batch/observer.js';
import { openTaskPreparer } from '../../../src/batch/task-preparer.js';
import { readConfigDocument } from '../../../src/config/load.js';
import { judgeSuite } from '../../../src/grading/judged-suite.js';
import { Verifier } from '../../../src/grading/verifier.js';
import { loadTask } from '../../../src/task/load.js';
import { describeOn } from '../../support/engines.js';
import { readUnpacked, readText, tempDir, writeFiles } from '../../support/files.js';
import { startListener } from '../../support/listeners.js';
import { makeProject, sh } from '../../support/project.js';
import { ANSWER_TASK, writeTask } from '../../support/tasks.js';

const TOKEN = 'token-for/this+test-0123456789';
const holders = (text, ...dirs) =>
  dirs
    .filter((dir) => existsSync(dir))
    .flatMap((dir) => readdirSync(dir, { recursive: true }).map((name) => path.join(dir, name)))
    .filter((file) => lstatSync(file).isFile() && readUnpacked(file).includes(text))
    .join();
const taskWith = (setup, spec = {}, rest = {}) => ({
  ...ANSWER_TASK,
  ...rest,
  spec: { ...ANSWER_TASK.spec, setup, ...spec },
});

describeOn('bubblewrap', 'a setup', (engine) => {
  const [dir, cache] = [tempDir(), tempDir()];
  const folders = { tasks: path.join(dir, 'tasks'), hiddenTests: path.join(dir, 'hidden-tests') };
  const [cleanUps, warnings] = [[], []];
  let bench, server, unlisted, setupConfig;
  let count = 0;

  beforeAll(async () => {
    vi.stubEnv('TRIALBOX_CACHE', cache);
    vi.stubEnv('TEST_TOKEN', TOKEN);
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem';
    const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
    execFileSync('openssl', [...request.split(' '), ...subject], { cwd: dir, stdio: 'ignore' });
    const identity = { key: readText(dir, 'key.pem'), cert: readText(dir, 'ca.pem') };
    writeFiles(dir, { 'both.pem': identity.key + identity.cert });
    server = https.createServer(identity, ({ headers }, response) =>
      response.end(headers.token === TOKEN ? 'private' : ''),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    unlisted = await startListener('');
    setupConfig = {
      allow: [`127.0.0.1:${server.address().port}`],
      secrets: ['TEST_TOKEN', 'TEST_UNSET'],
      caFile: `${dir}/both.pem`,
    };
    bench = await openTaskPreparer({
      config: readConfigDocument({ ...folders, sandbox: { engine }, setup: setupConfig }, 'the test'),
      configDir: dir,
      observer: { ...SILENT, onWarning: (message) => warnings.push(message) },
      signal: new AbortController().signal,
      defer: (cleanUp) => cleanUps.unshift(cleanUp),
    });
  });
  afterAll(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
    server.close();
    unlisted.close();
    vi.unstubAllEnvs();
  });

  async function ready(task, arrange = () => undefined) {
    const id = `task-${count++}`;
    writeTask(dir, id, task);
    arrange(path.join(folders.tasks, id));
    return bench.ready(await loadTask(folders, id));
  }
  const problemOf = (...args) =>
    ready(...args).then(
      () => 'none',
      ({ message }) => message,
    );
  const withToken = (command) => taskWith({ commands: [command], secrets: ['TEST_TOKEN'] });
  const download = (url) =>
    `python3 -c "import os, urllib.request as u; print(u.urlopen(u.Request('${url}', headers={'token': os.getenv('TEST_TOKEN', '')})).read().decode())"`;

  test('alone gets the secret and the CA, which reach neither cache nor bundle', async () => {
    const commands = [
      `${download(`https://${setupConfig.allow[0]}/`)} > $TRIALBOX_DEPS/package`,
      'echo $TEST_TOKEN > ~/.npmrc; echo $TEST_TOKEN > .env; ! grep PRIVATE $SSL_CERT_FILE',
    ];
    const hidden = '[ -z "$TEST_TOKEN$SSL_CERT_FILE" ] && sh hidden/check.sh';
    const tasks = { one: taskWith({ commands, secrets: ['TEST_TOKEN'] }, { tests: { format: 'exit-code', hidden } }) };
    const agents = {
      curious: sh('cat $TRIALBOX_DEPS/package .env ~/.npmrc /tmp/*.pem; echo "[$TEST_TOKEN]"; echo 42 > answer.txt'),
    };
    const run = await makeProject({ engine, tasks, config: { agents, setup: setupConfig } }).run();
    expect(run.trial('curious').outcome).toBe('accepted');
    expect(readText(run.trial('curious').dir, 'stdout.log')).toBe('private\n[]\n');
    for (const text of [TOKEN, readText(dir, 'ca.pem').split('\n')[2]])
      expect(holders(text, run.runDir, `${cache}/dependencies`, `${cache}/baselines`)).toBe('');
  });

  test.skipIf(!existsSync('/usr/bin/javac'))('leads Java through the proxy, and has it trust the CA', async () => {
    const open = `new java.net.URL("https://${setupConfig.allow[0]}/").openStream();`;
    const program = `class A { public static void main(String[] a) throws Exception { ${open} } }`;
    expect(await problemOf(taskWith({ commands: [`echo '${program}' >A.java && java A.java`] }))).toBe('none');
  });

  test.each([
    ['echo $TEST_TOKEN > $TRIALBOX_DEPS/rc', 'the secret TEST_TOKEN is in /opt/trialbox/deps/rc'],
    ['mkdir node_modules; echo me:$TEST_TOKEN | base64 > node_modules/auth', 'is in /workspace/node_modules/auth'],
    ['mkdir .yarn; echo $TEST_TOKEN | gzip > .yarn/state.gz', 'is in /workspace/.yarn/state.gz'],
    ['ln -s $TEST_TOKEN $TRIALBOX_DEPS/link', 'is in the name or the target of a file'],
    ['cp $SSL_CERT_FILE $TRIALBOX_DEPS/roots', 'the CA file is in /opt/trialbox/deps/roots'],
    ['echo "bad: $TEST_TOKEN" >&2; exit 3', 'ended with exit code 3.\n  bad: [secret]\n'],
  ])('keeps nothing of: %s', async (command, expected) => {
    const stored = () => readdirSync(cache, { recursive: true }).filter((file) => file.startsWith('dependencies/'));
    const before = stored();
    const problem = await problemOf(withToken(command));
    expect(problem).toContain(expected);
    expect(problem).not.toContain(TOKEN);
    expect(stored()).toEqual(before);
  });

  test('gets nothing that the config does not grant', async () => {
    const commands = ['true'];
    const own = { commands, allow: ['packages.invalid:443'] };
    expect(await problemOf(taskWith({ commands, secrets: ['PATH'] }))).toContain('which your config does not grant');
    expect(await problemOf(taskWith({ commands, secrets: ['TEST_UNSET'] }))).toContain('TEST_UNSET, which is not set');
    expect(await problemOf(taskWith({ commands, allow: [unlisted.address] }))).toContain('only your config can list');
    expect(await problemOf(taskWith({ ...own, secrets: ['TEST_TOKEN'] }))).toContain(
      'a setup with secrets reaches only',
    );
    expect(await problemOf(taskWith({ commands, caFile: '../../ca.pem' }))).toContain("inside the task's folder");
    const linkCa = (task) => symlinkSync(`${dir}/ca.pem`, `${task}/ca.pem`);
    expect(await problemOf(taskWith({ commands, caFile: 'ca.pem' }), linkCa)).toContain('a link that leads out');
    const linkRepo = (task) => (
      renameSync(`${task}/repo`, `${task}.mine`),
      symlinkSync(`${task}.mine`, `${task}/repo`)
    );
    expect(await problemOf(taskWith(own), linkRepo)).toContain("whose repo lies outside the task's folder");
    const unasked = taskWith({ commands: ['echo "[$TEST_TOKEN$COPY]"; false'] }, { env: { COPY: '$TEST_TOKEN' } });
    expect(await problemOf(unasked)).toContain('\n  []\n');
  });

  test('is told which host it could not reach', async () => {
    const problem = await problemOf(taskWith({ commands: [download(`http://${unlisted.address}/`)] }));
    expect(problem).toContain(`It could not reach ${unlisted.address} (not listed`);
    expect(unlisted.connections).toBe(0);
  });

  test('has a time limit', async () => {
    expect(await problemOf(taskWith({ commands: ['sleep 600'], timeout: '1s' }))).toContain('did not finish in 1s');
  });

  const CODE = 'def total(prices):\n    """Adds up what the customer owes."""\n    everything = list(prices)\n';
  const [BROKEN, FIXED] = [`${CODE}    return max(everything)\n`, `${CODE}    return sum(everything)\n`];
  const shop = (command) =>
    taskWith(
      { commands: [command] },
      {},
      { repo: { ...ANSWER_TASK.repo, 'shop.py': BROKEN }, solution: { ...ANSWER_TASK.solution, 'shop.py': FIXED } },
    );

  test('may not install a later release that holds the fix, and a copy of the sources is named', async () => {
    const later = shop('(sed s/max/sum/ shop.py; echo "NEWER_FEATURE = True") > $TRIALBOX_DEPS/shop.py');
    expect(await problemOf(later)).toContain('gives its answer away: setup installs /opt/trialbox/deps/shop.py');
    await ready(shop('cp shop.py $TRIALBOX_DEPS'));
    expect(warnings).toEqual([expect.stringContaining('/opt/trialbox/deps/shop.py, a copy of what the fix changes')]);
  });

  test('keeps further paths only if asked, and says what it dropped when the task then fails', async () => {
    const commands = ['mkdir -p made/sub; touch made/sub/stubs.js'];
    const spec = { build: 'test -f made/sub/stubs.js' };
    const problem = await problemOf(taskWith({ commands }, spec));
    expect(problem).toMatch(/its build fails with the reference fix[^]*wrote to made was dropped/);

    expect(await problemOf(taskWith({ commands }, spec, { solution: null }))).toContain('fails on the starting repo');

    const { task, spec: sandbox, baseline } = await ready(taskWith({ commands, keep: ['made/**/*.js'] }, spec));
    // Without its dependencies, the reference no longer builds either. That is not the patch's fault.
    const verifier = new Verifier(
      { ...sandbox, dependencies: undefined },
      task,
      task.store,
      new AbortController().signal,
    );
    const judged = judgeSuite(verifier, 'hidden', { commit: task.repo.commit, undo: [] }, baseline.hidden);
    const { fault } = await judged.finally(() => verifier.close());
    expect(fault.message).toContain('with the reference fix, its hidden suite could not start');
  });
});
