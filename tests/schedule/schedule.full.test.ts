// crontab, systemctl, loginctl and pgrep are scripts here, so that no test touches this machine's own timers.
import { chmodSync, existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { execa, execaSync } from 'execa';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { cacheDir } from '../../src/common/cache.js';
import { shellWord } from '../../src/common/shell.js';
import { startScriptedModel } from '../../src/models/scripted.js';
import { cronWord } from '../../src/schedule/quoting.js';
import { describeIfPresent, describeOn } from '../support/engines.js';
import { readJson, readText, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';

const KEY = `sk-it's "a" $ecret 100%`;
const NOTIFY = `env | grep '^TRIALBOX_' > "$HOME/notified"`;
const SCRIPTED = {
  crontab: `if [ "$1" = - ]; then cat > "$HOME/crontab"
    elif [ -e "$HOME/denied" ]; then echo 'You are not allowed to use this program' >&2; exit 1
    else cat "$HOME/crontab" 2>/dev/null || { echo 'no crontab for you' >&2; exit 1; }; fi`,
  systemctl: 'echo "$@" >> "$HOME/systemctl"; [ "$1" != is-active ]',
  loginctl: '[ -e "$HOME/no-linger" ] && echo Linger=no || echo Linger=yes',
  pgrep: '[ ! -e "$HOME/no-cron" ]',
};

/** What crontab(5) says becomes of a command. Debian's cron also reads \\ as \. */
const afterCron = (command) =>
  command.replace(/\\(.)|%.*/gs, (found, next) => (next === undefined ? '' : '%\\'.includes(next) ? next : found));

describe('quoting', () => {
  it('brings any word through sh, with or without the escapes of cron', () => {
    const word = fc.string({ unit: fc.constantFrom(...`a %\\'"$\`#~=*;`), maxLength: 8 });
    const echo = (line) => execaSync('sh', ['-c', line]).stdout.split('\0').slice(0, -1);
    fc.assert(
      fc.property(fc.array(word, { minLength: 100, maxLength: 100 }), (words) => {
        const line = (quote) => `printf "$(printf '\\45s')\\0" ${words.map(quote).join(' ')}`;
        for (const text of [line(shellWord), line(cronWord), afterCron(line(cronWord))])
          expect(echo(text)).toEqual(words);
      }),
      { numRuns: 10 },
    );
  });
});

describeOn('bubblewrap', 'schedule', (engine) => {
  let model;
  let [isHeld, heldRequests] = [false, 0];
  beforeAll(async () => {
    model = await startScriptedModel(({ messages }) =>
      isHeld && messages[0].content === 'work' ? (heldRequests++, { delayMs: 600_000 }) : { text: 'Ready.' },
    );
  });
  afterAll(() => model.close());

  function setUp() {
    const home = path.join(tempDir(), `o'hara %h "100%" $PATH`);
    const ask = `fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST",
      body: JSON.stringify({ messages: [{ role: "user", content: "work" }] }) }).then((reply) => reply.text())`;
    const project = makeProject({
      engine,
      dir: path.join(home, 'project'),
      config: {
        models: { local: { url: model.url, apiKeyEnv: 'MODEL_KEY' } },
        agents: { solver: sh(`node -e '${ask}' && echo 42 > answer.txt`) },
      },
    });
    const bin = tempDir();
    for (const [name, script] of Object.entries(SCRIPTED))
      chmodSync(path.join(writeFiles(bin, { [name]: `#!/bin/sh\n${script}\n` }), name), 0o755);
    const env = { HOME: home, PATH: `${bin}:${process.env.PATH}`, TRIALBOX_CACHE: cacheDir(), MODEL_KEY: KEY };
    const schedule = (args, more = {}) =>
      project.start(['schedule', ...args], { env: { ...env, ...more }, extendEnv: false });
    const dir = path.join(home, '.config/trialbox/schedules/nightly');
    const bare = { cwd: '/', env: { HOME: home, PATH: '/usr/bin:/bin' }, extendEnv: false, reject: false };
    const notified = () =>
      Object.fromEntries(
        [...readText(home, 'notified').matchAll(/^TRIALBOX_(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]),
      );
    const runs = () => readdirSync(path.join(project.dir, 'runs')).map((id) => path.join(project.dir, 'runs', id));
    const night = () => execa('/bin/sh', [path.join(dir, 'night.sh')], bare);
    return { home, dir, project, schedule, bare, night, notified, runs };
  }

  it('prints everything but the key, and writes nothing', async () => {
    const { home, schedule } = setUp();
    writeFiles(home, { 'no-linger': '' });
    const { exitCode, stdout, stderr } = await schedule(['--at', '1:30', '--until', '07:00']);
    expect(exitCode, stderr).toBe(0);
    expect(stdout).toContain('OnCalendar=*-*-* 01:30:00');
    expect(stdout).toContain('MODEL_KEY');
    expect(stderr).toContain('Ready to run 1 trial on bubblewrap');
    expect(stderr).toContain('loginctl enable-linger');
    expect(stdout + stderr).not.toContain('$ecret');
    expect(readdirSync(home).sort()).toEqual(['no-linger', 'project', 'systemctl']);
    expect(readText(home, 'systemctl')).not.toContain('enable');
  });

  it('adds a cron line that runs the night, and keeps the other lines', async () => {
    const { home, dir, schedule, bare, notified, runs } = setUp();
    writeFiles(home, { crontab: '5 4 * * * backup' });
    const args = ['--cron', '--install', '--notify', NOTIFY, '--', '--repeat', '2', '--min-score', '100'];
    for (let time = 0; time < 2; time++) expect(await schedule(args)).toMatchObject({ exitCode: 0 });
    const [theirs, ours, ...rest] = readText(home, 'crontab').split('\n');
    expect([theirs, ours.slice(0, 11), ...rest]).toEqual(['5 4 * * * backup', '0 22 * * * ', '']);
    expect(statSync(path.join(dir, 'env')).mode & 0o777).toBe(0o600);
    expect(execaSync('sh', ['-c', '. ./env; printf %s "$MODEL_KEY"'], { cwd: dir }).stdout).toBe(KEY);

    const { exitCode } = await execa('/bin/sh', ['-c', afterCron(ours.slice(11))], bare);
    expect(notified()).toMatchObject({
      ...{ STATUS: 'gate-missed', EXIT_CODE: '3', VERDICT: 'undecided' },
      SUMMARY: expect.stringMatching(
        /^2 of 2 trials accepted\. solver\/local: 100% \(2 of 2\), with no earlier .* Undecided/,
      ),
      ...{ ACCEPTED: '2', TRIALS: '2', RUN_DIR: runs()[0], RESUMED_RUN_DIR: '' },
    });
    expect(exitCode).toBe(3);

    const other = await schedule(['--at', '23:00', ...args]);
    expect(other).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('has another line for "nightly"') });
  });

  it('never overlaps, stops cleanly, and finishes its own unfinished run first', async () => {
    const { project, schedule, night, notified, runs } = setUp();
    const until = new Date(Date.now() + 6 * 3_600_000).toTimeString().slice(0, 5);
    const args = ['--at', new Date().toTimeString().slice(0, 5), '--until', until, '--notify', NOTIFY, '--install'];
    expect(await schedule([...args, '--', '--repeat', '1', '--sandbox', engine])).toMatchObject({ exitCode: 0 });

    isHeld = true;
    const first = night();
    await vi.waitFor(() => expect(heldRequests).toBe(1), { timeout: 120_000 });
    isHeld = false;
    expect((await night()).exitCode).toBe(75);
    expect(notified().STATUS).toBe('skipped');
    first.kill('SIGTERM');
    expect((await first).exitCode).toBe(130);
    const [unfinished] = runs();
    expect(notified()).toMatchObject({ STATUS: 'interrupted', RUN_DIR: unfinished });

    // The newest run is then not the schedule's.
    await project.run(['--agent', 'noop']);
    expect(await night()).toMatchObject({ exitCode: 0, stdout: '', stderr: '' });
    expect(notified()).toMatchObject({ STATUS: 'done', RESUMED_RUN_DIR: unfinished, RUN_DIR: runs()[2] });
    expect(notified().SUMMARY).toContain(
      '1 of 1 trial accepted. Resumed first (done): 1 of 1 trial accepted. solver/local: 100% (1 of 1), unchanged at 100%',
    );
    expect(readJson(unfinished, 'trials/answer__solver__local__1/trial.json').outcome).toBe('accepted');
  });

  it('notifies when the night cannot start', async () => {
    const { dir, project, schedule, night, notified } = setUp();
    expect(await schedule(['--install', '--notify', NOTIFY])).toMatchObject({ exitCode: 0 });
    const failures = [
      [() => writeFiles(project.dir, { 'trialbox.yaml': 'repaet: 2' }), 2, /repaet/],
      [
        () => writeFiles(dir, { 'night.sh': readText(dir, 'night.sh').replaceAll(process.execPath, '/gone') }),
        127,
        /gone/,
      ],
      [() => rmSync(path.join(dir, 'env')), 1, /environment file/],
    ];
    for (const [breakIt, code, reason] of failures) {
      breakIt();
      expect((await night()).exitCode).toBe(code);
      expect(notified()).toMatchObject({
        STATUS: 'failed',
        EXIT_CODE: `${code}`,
        SUMMARY: expect.stringMatching(reason),
      });
    }
  });

  it("proves the night with the file's variables, not the shell's", async () => {
    const { home, dir, schedule } = setUp();
    const file = path.join(writeFiles(home, { 'my.env': `PATH=${shellWord(process.env.PATH)}\n` }), 'my.env');
    chmodSync(file, 0o644);
    expect((await schedule(['--install', '--env-file', file])).stderr).toContain('chmod 600');
    chmodSync(file, 0o600);
    const { exitCode, stderr } = await schedule(['--install', '--env-file', file]);
    expect(stderr).toContain('The night would fail: Model "local" takes its key from MODEL_KEY, which is not set.');
    expect(exitCode).toBe(2);
    expect(existsSync(dir)).toBe(false);
  });

  it.each([
    ['no-linger', [], 1, 'would not fire while you are logged out'],
    ['no-cron', ['--cron'], 1, 'No cron daemon is running'],
    ['denied', ['--cron'], 1, 'Your crontab cannot be read'],
    ['.config/systemd/user/trialbox-nightly.timer', [], 2, 'is there already, and differs'],
    ['unrelated', ['--', '--repaet', '2'], 2, "unknown option '--repaet'"],
    ['unrelated', ['--', '--until', '07:00'], 2, 'Put it before "--"'],
  ])('installs nothing with %s and %j', async (file, args, code, message) => {
    const { home, dir, schedule } = setUp();
    writeFiles(home, { [file]: 'mine' });
    const { exitCode, stderr } = await schedule(['--install', ...args]);
    expect(stderr).toContain(message);
    expect(exitCode).toBe(code);
    expect([existsSync(dir), existsSync(path.join(home, 'crontab')), readText(home, file)]).toEqual([
      false,
      false,
      'mine',
    ]);
  });

  describeIfPresent('units', existsSync('/usr/bin/systemd-analyze') ? null : 'systemd-analyze is missing', () => {
    it('are enabled, and systemd reads them as they are meant', async () => {
      const { home, dir, schedule } = setUp();
      expect(await schedule(['--install'])).toMatchObject({ exitCode: 0 });
      expect(readText(home, 'systemctl')).toMatch(/daemon-reload\n--user enable --now trialbox-nightly\.timer\n$/);

      const names = ['trialbox-nightly.service', 'trialbox-nightly.timer'];
      const units = writeFiles(
        tempDir(),
        Object.fromEntries(names.map((name) => [name, readText(home, '.config/systemd/user', name)])),
      );
      const verify = (env) =>
        execa('systemd-analyze', ['verify', '--user', ...names], {
          ...{ cwd: units, all: true, extendEnv: false },
          env: { HOME: tempDir(), XDG_RUNTIME_DIR: tempDir(), ...env },
        });
      expect((await verify()).all).not.toContain('trialbox');
      // At this level it prints each command as parsed, quoted for sh. $$ becomes $ only when the command runs.
      const [, command] = /Command Line: (.*night\.sh.*)/.exec((await verify({ SYSTEMD_LOG_LEVEL: 'debug' })).all);
      const parsed = execaSync('sh', ['-c', `printf '%s\\n' ${command}`]).stdout;
      expect(parsed.replaceAll('$$', '$').split('\n')).toEqual(['/bin/sh', path.join(dir, 'night.sh')]);
    });
  });
});
