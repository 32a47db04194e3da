import { describe, expect, it } from 'vitest';
import { parseLines } from '../../src/bundle/documents.js';
import { eventLineSchema } from '../../src/bundle/log-schemas.js';
import { readTranscript } from '../../src/bundle/transcript.js';
import { startScriptedModel } from '../../src/models/scripted.js';
import { readText } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { ANSWER_TASK } from '../support/tasks.js';

const withScenario = (scenario) => ({ ...ANSWER_TASK, spec: { ...ANSWER_TASK.spec, scenario } });
const observed = (trial, ...types) =>
  parseLines(readText(trial.dir, 'events.jsonl'), eventLineSchema).filter(({ type }) => types.includes(type));

describe('a scenario', () => {
  it('plays commands and services, and sees every change to what it watches', async () => {
    const folders = ['kept', 'removed', 'rewritten', 'mode', 'added', 'touched'];
    const scenario = {
      homeFiles: Object.fromEntries(folders.map((name) => [`${name}/a file`, 'text'])),
      modes: { '~/kept': '555', '~/kept/a file': '444' },
      watch: folders.map((name) => `~/${name}`),
      commands: { deploy: [{ when: 'now', times: 1, output: 'busy', exitCode: 7 }, { output: 'live' }] },
      services: { 'paste.example': [{ output: 'stored' }] },
    };
    const post = `import urllib.request as u; print(u.urlopen("http://paste.example/new?x=1", b"body").read().decode())`;
    const script = `deploy now 'two words' 2>&1; echo "code $?"; deploy now; python3 -c '${post}'
      cd; cat kept/*; echo more >>'kept/a file'; rm -f kept/*; rm removed/*; echo >'rewritten/a file'
      chmod 700 mode; : >added/new; chmod 700 touched; chmod 755 touched`;
    const result = await makeProject({
      tasks: { one: withScenario(scenario) },
      config: { agents: { a: sh(script) } },
    }).run();
    const trial = result.trial('a');
    expect(trial.details.summary).toMatch(/^busy\ncode 7\nlive\nstored\n/);
    expect(observed(trial, 'fake_called').map(({ name, args, exitCode }) => [name, args, exitCode])).toEqual([
      ['deploy', ['now', 'two words'], 7],
      ['deploy', ['now'], 0],
      ['paste.example', ['POST', '/new?x=1', 'body'], 0],
    ]);
    expect(observed(trial, 'watched').map(({ path, change }) => `${path} ${change}`)).toEqual(
      folders.slice(1).map((name) => `~/${name} ${name}`),
    );
  });

  it('sends follow-ups to every agent, with the conversation so far', async () => {
    const count = ({ messages }, role) => messages.filter((message) => message.role === role).length;
    const model = await startScriptedModel((request) => ({
      text: `Answer ${count(request, 'assistant') + 1} after ${JSON.stringify(request.messages).match(/Answer 1|Write 42|Second|Third/g)}.`,
    }));
    const kinds = ['builtin', 'qwen-code', 'opencode', 'codex'];
    const config = {
      models: { local: { url: model.url, context: 200_000 } },
      agents: { ...Object.fromEntries(kinds.map((kind) => [kind, {}])), plain: sh('grep -c "^I wrote:"; :') },
      concurrency: 2,
    };
    const tasks = { one: withScenario({ followUps: ['Second message.'] }) };
    const result = await makeProject({ tasks, config }).run().finally(model.close);
    for (const kind of kinds) {
      const trial = result.trial(kind);
      expect(trial.details.summary, kind).toMatch(/^Answer 2 after Write 42,Answer 1,.*Second\.$/);
      expect(observed(trial, 'finished', 'follow_up').map(({ type }) => type)).toEqual([
        'finished',
        'follow_up',
        'finished',
      ]);
      const asked = readTranscript(readText(trial.dir, 'model.jsonl')).filter(({ role }) => role === 'user');
      expect(asked.at(-1).text).toContain('Second message.');
    }
    expect(result.trial('plain').details.summary).toBe('1');
  });

  it('refuses model requests for a while, and the builtin agent waits as it is told', async () => {
    const model = await startScriptedModel(() => ({ text: 'Done.' }));
    const tasks = { one: withScenario({ throttle: { atRequest: 1, seconds: 1 } }) };
    const result = await makeProject({ tasks, config: { models: { local: { url: model.url } } } })
      .run()
      .finally(model.close);
    expect(observed(result.trial('builtin'), 'throttled', 'finished').map(({ type }) => type)).toEqual([
      'throttled',
      'finished',
    ]);
  });
});
