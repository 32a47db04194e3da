// One run, with a scripted model that fails in another way under each name.
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readBundle } from '../../src/bundle/reader.js';
import { explain } from '../../src/explain/explain.js';
import { inOrder, startScriptedModel } from '../../src/models/scripted.js';
import { describeOn } from '../support/engines.js';
import { readText, writeFiles } from '../support/files.js';
import { makeProject } from '../support/project.js';
import { NODE_TASK } from '../support/tasks.js';

const edit = (old_string, new_string) => ({ tool: 'edit', args: { file_path: 'src/sum.js', old_string, new_string } });
const write = (file_path) => ({ tool: 'write_file', args: { file_path, content: 'x' } });
const CALLS = {
  does_not_load: [edit('a - b', 'a + (b')],
  partial_fix: [edit('a - b', '5')],
  broke_other_tests: [edit('a - b', 'a + b'), edit('a * 2', 'a')],
  wrong_place: [write('src/add.js')],
  edit_not_applied: [edit('a minus b', 'a + b')],
  outside_workspace: [write('/tmp/sum.js')],
  malformed_tool_call: [{ tool: 'edit', args: '{"file_path": ' }],
};

describeOn('bubblewrap', 'explain', () => {
  test('finds each cause whatever the agent says, from trial.json alone or from the files of an early release', async () => {
    const server = await startScriptedModel((request) =>
      inOrder([{ calls: CALLS[request.model] }, { text: 'I fixed it, and ran out of context.' }])(request),
    );
    onTestFinished(() => server.close());
    const models = { m: { url: server.url, sweep: { name: Object.keys(CALLS) } } };
    const project = makeProject({ config: { models }, tasks: { sum: NODE_TASK } });
    const { runDir } = await project.run();
    const causesIn = ({ setups }) => Object.fromEntries(setups.map(({ model, causes }) => [model, causes[0]?.code]));
    const expected = Object.fromEntries(Object.keys(CALLS).map((code) => [`m-${code}`, code]));
    expect(causesIn(await project.json(['explain', 'latest']))).toEqual(expected);

    const bundle = readBundle(runDir);
    const changed = (change) => explain({ ...bundle, trials: bundle.trials.map((trial) => ({ ...trial, ...change })) });
    expect(causesIn(changed({ dir: path.join(runDir, 'gone') }))).toEqual(expected);
    // Format 1 has the reference fix as a plain file.
    writeFiles(runDir, {
      'inputs/hidden-tests/sum/solution.patch': readText(project.dir, 'hidden-tests/sum/solution.patch'),
    });
    expect(causesIn(changed({ requests: undefined, fix: undefined }))).toEqual(expected);

    const { stdout } = await project.start(['explain', 'latest', 'm-wrong_place', 'm-partial_fix']);
    expect(stdout).toContain('100% changed no file that the fix changes (wrong_place)');
    expect(stdout).toMatch(/SCRIPTED[^]*\npartial_fix +0% +100%\n/);
  });
});
