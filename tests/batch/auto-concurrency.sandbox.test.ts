// `concurrency: auto` on a scripted llama.cpp with two slots.
import { expect, test } from 'vitest';
import { describeOn } from '../support/engines.js';
import { runs, says, sends, startFaultyServer } from '../support/faulty-server.js';
import { makeProject } from '../support/project.js';

describeOn('bubblewrap', 'concurrency: auto', () => {
  test('keeps each agent in a slot of its own', async () => {
    const slots = [];
    const routes = { '/props': sends(200, { total_slots: 2, default_generation_settings: { n_ctx: 8192 } }) };
    const url = await startFaultyServer(({ messages, id_slot }) => {
      if (!JSON.stringify(messages).includes('answer.txt')) return undefined;
      slots.push(id_slot);
      // The first agent goes on only until the second has been heard, which proves that both are at work.
      if (new Set(slots).size < 2) return runs('sleep 1');
      return JSON.stringify(messages).includes('echo 42') ? says('Done.') : runs('echo 42 >answer.txt');
    }, routes);
    const config = { repeat: 3, sandbox: { cpus: 0.5, memory: '256MiB' }, models: { m: { url, name: 'm' } } };
    const { trials, stderr } = await makeProject({ config }).run(['--concurrency', 'auto']);
    expect(stderr).toContain('gets 2 agents at a time');
    expect(trials.map(({ outcome }) => outcome)).toEqual(['accepted', 'accepted', 'accepted']);
    expect(new Set(slots)).toEqual(new Set([0, 1]));
  });
});
