import path from 'node:path';
import { expect, test } from 'vitest';
import { describeOn } from '../support/engines.js';
import { readJson, readText, tempDir, writeFiles } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';

const FILES = ['trialbox.yaml', 'tasks/réponse finale/task.yaml', 'tasks/réponse finale/prompt.md'];

describeOn('bubblewrap', 'a config, a task.yaml and a prompt', () => {
  test('with a BOM and CRLF, under spaces and accents, give the run that clean ones give', async () => {
    const runWith = async (dir, save) => {
      const project = makeProject({
        dir,
        config: { agents: { mine: sh('cat\necho 42 > answer.txt\n') } },
        tasks: { 'réponse finale': { ...ANSWER_TASK, prompt: 'Écris 42\ndans answer.txt.\n' } },
      });
      writeFiles(dir, Object.fromEntries(FILES.map((file) => [file, save(readText(dir, file))])));
      const { runDir, trial } = await project.run();
      const { id, outcome, score, dir: trialDir } = trial('mine');
      const { digest } = readJson(runDir, 'run.json').tasks[0];
      return { id, outcome, score, digest, promptSeen: readText(trialDir, 'stdout.log') };
    };
    const clean = await runWith(tempDir(), (text) => text);
    expect(clean).toMatchObject({ outcome: 'accepted', promptSeen: expect.stringMatching(/^Écris 42\ndans/) });
    const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    expect(await runWith(path.join(tempDir(), 'Mes tâches (copie)'), windows)).toEqual(clean);
  });
});
