// Runs each trialbox command of the tutorial, and holds the output that the page shows to the real one.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { wordsOf } from './support/command-lines.js';
import { describeOn } from './support/engines.js';
import { ROOT, readText, tempDir, writeFiles } from './support/files.js';
import { startView } from './viewer/support.js';

const ONLY_BUBBLEWRAP = { DOCKER_HOST: 'unix:///nonexistent/a.sock', CONTAINER_HOST: 'unix:///nonexistent/b.sock' };

/** The page with this test's own server, and a deadline that is far off. */
function pageFor(url) {
  const inHalfADay = `${(new Date().getHours() + 12) % 24}:00`;
  return readText(ROOT, 'docs/tutorial.md')
    .replaceAll('http://127.0.0.1:8080/v1', url)
    .replace('--until 07:00', `--until ${inHalfADay}`);
}

describeOn('bubblewrap', 'the tutorial', () => {
  test('leads from a repo to an answer, and shows what its commands print', async () => {
    const cwd = writeFiles(path.join(tempDir(), 'evals'), {});
    const options = { cwd, env: { ...ONLY_BUBBLEWRAP, NO_COLOR: '1' }, stdin: 'ignore', all: true, reject: false };
    const start = (args) => execa(process.execPath, [path.join(ROOT, 'dist/cli/main.js'), ...args], options);
    const [script] = /examples\/\S+\.mjs/.exec(pageFor(''));
    const practice = execa(process.execPath, [path.join(ROOT, script), '0'], options);
    onTestFinished(() => void practice.kill());
    const greeting = await Promise.race([once(practice.stdout, 'data'), practice.then(({ all }) => all)]);
    expect(String(greeting)).toMatch(/http:\S+v1/);

    let printed = '';
    for (const [, kind, block] of pageFor(/http:\S+v1/.exec(greeting)[0]).matchAll(/^```(\w+)\n([^]*?)^```$/gm)) {
      if (kind === 'text') {
        for (const excerpt of block.split('…\n')) expect(printed).toContain(excerpt);
        continue;
      }
      printed = '';
      for (const line of block.match(/^trialbox .*/gm) ?? []) {
        const [, command, ...args] = wordsOf(line);
        if (command === 'view') {
          expect((await fetch((await startView({ start }, args)).url)).status).toBe(200);
          continue;
        }
        const { exitCode, all } = await start([command, ...args]);
        expect(exitCode, `${line}\n${all}`).toBe(0);
        printed += `${all}\n`;
      }
    }
    expect(readText(cwd, 'brief.html')).toContain('scripted-careful');
    expect(readdirSync(cwd)).toContain('run.tar.gz');
  });
});
