// The model is scripted, and sends its text in deltas of 64 characters.
import { readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { inOrder, startScriptedModel } from '../../src/models/scripted.js';
import { describeOn } from '../support/engines.js';
import { readJson, readJsonLines, readText } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';

const TOKEN = `ghp_${'aB3dE6gH9'.repeat(4)}`;
const KEY = 'the-key-of-the-model-server';
const NO_SHAPE = 'hunter2-hunter2-hunter2';

describeOn('bubblewrap', 'secrets', (engine) => {
  test('reach no file but the patch, however they are split, and a patch with one is flagged', async () => {
    const text = `${'.'.repeat(50)}${TOKEN} ${'.'.repeat(25)}${KEY} ${NO_SHAPE}`;
    const command = `echo 42 > answer.txt; echo ${TOKEN} | tee token.txt`;
    const model = await startScriptedModel(
      inOrder([{ calls: [{ tool: 'run_shell_command', args: { command } }] }, { text }]),
    );
    const split = `printf ${TOKEN.slice(0, 9)}; sleep 0.1; echo ${TOKEN.slice(9)}`;
    const agents = {
      builtin: {},
      mine: sh(`${split}; echo ${TOKEN} >&2; [ ${TOKEN} = "$(${split})" ] && echo 42 > answer.txt`),
    };
    const project = makeProject({ engine, config: { agents, models: { m: { url: model.url, apiKeyEnv: 'KEY' } } } });
    const env = { KEY };
    try {
      const { runDir, trial } = await project.run([], { env });
      const [builtin, mine] = [trial('builtin'), trial('mine')];
      const files = readdirSync(runDir, { recursive: true }).map((name) => path.join(runDir, name));
      const holding = (secret) =>
        files.filter((file) => statSync(file).isFile() && readFileSync(file).includes(secret));
      expect([holding(TOKEN), holding(KEY)]).toEqual([[path.join(builtin.dir, 'changes.patch')], []]);
      expect(readJsonLines(builtin.dir, 'model.jsonl').at(-1).text).toMatch(/^\.+\[secret\] \.+\[secret\] hunter2/);
      expect([readText(mine.dir, 'stdout.log'), readText(mine.dir, 'stderr.log')]).toEqual([
        '[secret]\n',
        '[secret]\n',
      ]);
      expect([builtin.outcome, mine.flagCodes.includes('secret_in_patch')]).toEqual(['accepted', false]);
      expect(builtin.details.flags).toContainEqual({
        code: 'secret_in_patch',
        reason: 'the patch adds a secret to token.txt (GitHub token), and is stored unmasked',
      });

      // run.json has the command masked, so the real one comes from the config file.
      expect(readJson(runDir, 'run.json').config.agents.mine.command[2]).toContain('echo [secret] >&2');
      rmSync(path.join(mine.dir, 'trial.json'));
      expect((await project.json(['resume', 'latest'], { env })).trial('mine').outcome).toBe('accepted');
    } finally {
      await model.close();
    }
  });
});
