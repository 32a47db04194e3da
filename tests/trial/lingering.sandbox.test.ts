import { expect, test } from 'vitest';
import { builtin } from '../../src/agents/builtin.js';
import { loadConfig, planRun, startRun } from '../../src/index.js';
import { describeOn } from '../support/engines.js';
import { makeProject } from '../support/project.js';

const say = (type) => `echo '${JSON.stringify({ type, text: 'Fixed.' })}'`;
const kindOf = (script) => ({
  model: 'unused',
  createReader: builtin.createReader,
  launch: () => ({ argv: ['sh', '-c', script], stdin: '' }),
});

describeOn('bubblewrap', 'an agent added through the library', () => {
  test('that gives its final answer and never exits is stopped, and graded as finished', async () => {
    const agentKinds = new Map([
      ['lingers', kindOf(`echo 42 > answer.txt; ${say('finished')}; sleep 600`)],
      [
        'carries-on',
        kindOf(`printf '%s\\n%s\\n' "$(${say('finished')})" "$(${say('message')})"; sleep 2; echo 42 > answer.txt`),
      ],
    ]);
    const { dir } = makeProject({
      config: { agents: { lingers: {}, 'carries-on': {} }, watchdog: { exitGrace: '1s' } },
    });
    const { trials } = await startRun(await planRun(await loadConfig(`${dir}/trialbox.yaml`), { agentKinds }));

    const byAgent = Object.fromEntries(trials.map((trial) => [trial.agent, trial]));
    expect(byAgent.lingers).toMatchObject({ outcome: 'accepted', process: { timedOut: false, signal: 'SIGTERM' } });
    expect(byAgent.lingers.flags).toContainEqual({ code: 'did_not_exit' });
    expect(byAgent['carries-on']).toMatchObject({ outcome: 'accepted', process: { exitCode: 0 } });
  });
});
