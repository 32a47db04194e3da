// The toolchains here are scripts in the layout of the real ones. The conformance suite runs the real ones.
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import tar from 'tar-fs';
import { expect, onTestFinished, test } from 'vitest';
import { connectDaemon } from '../../src/sandbox/daemon.js';
import { defaultImageName } from '../../src/sandbox/images.js';
import { describeOn } from '../support/engines.js';
import { readJson, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';

const printing = (text) => `#!/bin/sh\necho ${text}\n`;
const rust = (dir, version) => ({
  [`${dir}/bin/rustc`]: printing(`rustc ${version}`),
  [`${dir}/bin/cargo`]: printing(version),
});

function folderOf(files) {
  const dir = writeFiles(tempDir(), files);
  execFileSync('chmod', ['-R', '700', dir]);
  return dir;
}

const projectWith = (engine, toolchains, script) =>
  makeProject({
    engine,
    tasks: { answer: { ...ANSWER_TASK, spec: { ...ANSWER_TASK.spec, toolchains } } },
    config: { agents: { user: sh(`${script} && echo 42 >answer.txt`) } },
  });

describeOn('bubblewrap', 'toolchains', (engine) => {
  test('come from a closed home folder, at the nearest version, read-only and without credentials', async () => {
    const home = folderOf({
      ...{ ...rust('.rustup/toolchains/a', '1.999.2'), ...rust('.rustup/toolchains/b', '1.99.0') },
      ...{ 'jdk/bin/javac': printing(999), 'jdk/release': 'JAVA_VERSION="999.0.1"', 'jdk/conf/a': '' },
      ...{ 'maven/bin/mvn': 'cat "$JAVA_HOME/conf/linked/a"', 'maven/lib/maven-core-999.jar': '', 'etc/a': 'linked' },
      ...{ '.cargo/credentials.toml': 'SECRET', '.m2/settings.xml': 'SECRET', 'maven/conf/settings.xml': 'SECRET' },
      '.rustup/toolchains/a/bin/deploy': 'SECRET',
      'jdk/conf/management/jmxremote.password': 'SECRET',
    });
    symlinkSync(`${home}/etc`, `${home}/jdk/conf/linked`);
    symlinkSync('/nowhere', `${home}/jdk/conf/dangling`);
    const script = [
      '[ "$(cargo) $(javac) $(mvn)" = "1.999.2 999 linked" ]',
      'echo $JAVA_TOOL_OPTIONS | grep MaxRAM=4294967296',
      `! grep -Rqs SECRET /opt/trialbox/toolchains ${home} && ! touch "$JAVA_HOME/new"`,
    ];
    const project = projectWith(engine, { rust: '1.999', maven: 998 }, script.join(' && '));
    const env = { HOME: home, RUSTUP_HOME: '', JAVA_HOME: `${home}/jdk`, MAVEN_HOME: `${home}/maven` };
    const run = await project.json(['run'], { env });
    expect(run.trial('user').outcome).toBe('accepted');
    expect(readJson(run.runDir, 'run.json').tasks[0].image.name).toBe(
      'host with rust 1.999.2, java 999.0.1, maven 999',
    );
  });

  test.each([
    [{ gradle: '8.5' }, /needs gradle 8\.5, which is not on this host/],
    [{ go: '1 /\nRUN x' }, /toolchains\.go: must be a version/],
  ])('%j is refused', async (toolchains, message) => {
    const env = { HOME: tempDir(), GRADLE_HOME: '', PATH: '/usr/sbin:/usr/bin' };
    const { exitCode, stderr } = await projectWith(engine, toolchains, 'true').start(['run'], { env });
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});

describeOn(['docker', 'podman'], 'toolchains', (engine) => {
  test('are copied from the images of their versions, for which local ones stand in', async () => {
    const { api } = await connectDaemon(engine);
    const removeLater = (name) => onTestFinished(() => api.getImage(name).remove());
    const base = { repo: 'docker.io/library/buildpack-deps', tag: 'bookworm' };
    if (
      !(await api
        .getImage(`${base.repo}:${base.tag}`)
        .inspect()
        .then(Boolean, () => false))
    ) {
      await api.getImage(defaultImageName()).tag(base);
      removeLater(`${base.repo}:${base.tag}`);
    }
    const official = 'docker.io/library/rust:1.999';
    const files = tar.pack(folderOf(rust('usr/local/rustup/toolchains/a', '1.999.2')), {
      readable: true,
      fmode: 0o555,
    });
    await (await api.importImage(files, { repo: official })).toArray();
    removeLater(official);

    const run = await projectWith(engine, { rust: '1.999' }, '[ "$(cargo)" = 1.999.2 ] && git --version').run();
    expect(run.trial('user').outcome).toBe('accepted');
    removeLater(readJson(run.runDir, 'run.json').tasks[0].image.name);
  });
});
