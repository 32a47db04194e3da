import path from 'node:path';
import { expect, test } from 'vitest';
import { describeOn } from '../support/engines.js';
import { readText } from '../support/files.js';
import { makeProject, sh } from '../support/project.js';
import { NODE_TASK } from '../support/tasks.js';

describeOn('bubblewrap', 'why a patch lost points', () => {
  test('a syntax error is stored and shown, and a document does not keep a public name', async () => {
    const agents = {
      broken: sh("echo 'exports.add = (;' > src/sum.js"),
      renames: sh(
        `printf 'exports.add = (a, b) => a + b;\\nexports["dou" + "ble"] = (a) => a * 2;\\n' > src/sum.js; echo double > src/api.mdx`,
      ),
    };
    const project = makeProject({ tasks: { sum: NODE_TASK }, config: { agents } });
    const { runDir, trial } = await project.run([]);
    expect(trial('renames')).toMatchObject({ outcome: 'accepted', score: { scope: 8 } });

    const { id, details } = trial('broken');
    expect(details.evidence.loadError).toMatch(/^\/workspace\/src\/sum\.js:1\n[^]*SyntaxError: Unexpected token ';'/);
    expect(readText(path.join(runDir, 'trials', id, 'tests/hidden.log'))).toContain('SyntaxError');
    const { stdout } = await project.start(['show', runDir, id]);
    expect(stdout).toMatch(/The code did not load\n {2}\/workspace\/src\/sum\.js:1\n[^]*SyntaxError/);
  });
});
