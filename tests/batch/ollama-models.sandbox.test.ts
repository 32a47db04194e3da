// Whole runs against a scripted Ollama, with a scripted GPU.
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { describeOn } from '../support/engines.js';
import { makeProject } from '../support/project.js';
import { scriptedGpu } from '../support/scripted-gpu.js';
import { startScriptedOllama } from '../support/scripted-ollama.js';
import { ANSWER_TASK } from '../support/tasks.js';

const INTERNAL = { ...ANSWER_TASK, spec: { ...ANSWER_TASK.spec, classification: 'internal' } };
const CLOUD = { remote_host: 'https://models.example' };
const isOfTask = (body) => JSON.stringify(body).includes(ANSWER_TASK.prompt);

describeOn('bubblewrap', 'a run on Ollama', () => {
  test('sends no internal task to a forwarded model, even one that takes the name in mid-run', async () => {
    const ollama = await startScriptedOllama({ coder: CLOUD });
    const config = { repeat: 3, agents: { builtin: {} }, models: { local: { url: ollama.url } } };
    const project = makeProject({ config, tasks: { shop: INTERNAL } });
    const refused = await project.start(['run']);
    expect(refused.stderr).toContain('to models.example, and is not cleared for shop (internal)');
    expect([refused.exitCode, existsSync(path.join(project.dir, 'runs'))]).toEqual([2, false]);
    expect(ollama.chats().filter(isOfTask)).toEqual([]);

    Object.defineProperty(ollama.models, 'coder', { get: () => (ollama.chats().some(isOfTask) ? CLOUD : {}) });
    const stopped = await project.start(['run']);
    expect(stopped.stderr + stopped.stdout).toContain('is not cleared for shop (internal)');
    expect([stopped.exitCode, ollama.chats().filter(isOfTask).length]).toEqual([1, 1]);
  });

  test('has one of its own models loaded at a time, with its own sampling, and says when another is there', async () => {
    const models = { first: { parameters: 'temperature 0.2' }, second: {}, theirs: {} };
    const together = new Set();
    const onChange = (loaded) => together.add([...loaded].sort().join());
    const ollama = await startScriptedOllama(models, { onChange });
    const { url, loaded } = ollama;
    // Somebody else's model is there for the first model's trial only.
    loaded.add('theirs');
    const chat = ollama.routes['/v1/chat/completions'];
    ollama.routes['/v1/chat/completions'] = (response, request) => {
      if (isOfTask(request.body)) loaded.delete('theirs');
      chat(response, request);
    };
    const gpu = scriptedGpu();
    onTestFinished(() => rmSync(gpu, { recursive: true }));
    const config = {
      agents: { builtin: {} },
      models: { first: { url, name: 'first' }, second: { url, name: 'second', topP: 0.5 } },
    };
    const { trials } = await makeProject({ config }).run([], { env: { PATH: `${gpu}:${process.env.PATH}` } });

    expect(trials.map(({ model, sampling, gpu }) => [model, sampling, gpu.sharedWith])).toEqual([
      ['first', [{ temperature: 0.2, topP: 1 }], ['model']],
      ['second', [{ temperature: 1, topP: 0.5 }], []],
    ]);
    expect(ollama.chats().filter(isOfTask)).toMatchObject([{ temperature: 0.2 }, { top_p: 0.5 }]);
    expect([...together].filter((names) => names.includes('first,second'))).toEqual([]);
    expect([...loaded]).toEqual([]);
  });
});
