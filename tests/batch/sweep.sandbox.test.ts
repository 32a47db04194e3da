// A sweep over a scripted server, whose largest file does not fit.
import path from 'node:path';
import { expect, test } from 'vitest';
import { describeOn } from '../support/engines.js';
import { readText, writeFiles } from '../support/files.js';
import { freePort } from '../support/model-servers.js';
import { makeProject } from '../support/project.js';

const SERVER = `
const [file, port] = process.argv.slice(2);
const fs = require('node:fs');
fs.appendFileSync('starts', file + '\\n');
if (file === 'huge.gguf') throw new Error('unable to allocate CUDA0 buffer');
require('node:http').createServer(async (request, response) => {
  const { messages = [], temperature } = JSON.parse((await require('node:stream/consumers').text(request)) || '{}');
  const call = { id: '1', function: { name: 'write_file', arguments: '{"file_path":"answer.txt","content":"42"}' } };
  const message = { content: 'Done.', tool_calls: messages.length === 2 && temperature === 0.2 ? [call] : [] };
  if (request.method === 'GET') return response.end('{"data":[{"id":"m"}]}');
  const chunk = JSON.stringify({ choices: [{ delta: message, finish_reason: 'stop' }] });
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end('data: ' + chunk + '\\n\\n');
}).listen(port, '127.0.0.1');
`;

describeOn('bubblewrap', 'a sweep', () => {
  test('starts each command once, and a file that does not fit costs only its own cells', async () => {
    const port = await freePort();
    const sweep = { temperature: [0.2, 0.7], file: ['huge.gguf', "it's small.gguf"] };
    const serve = `exec '${process.execPath}' server.cjs $file ${port}`;
    const project = makeProject({
      config: { retries: 2, models: { m: { url: `http://127.0.0.1:${port}/v1`, serve, sweep } } },
    });
    writeFiles(project.dir, { 'server.cjs': SERVER });

    const { trials, runDir, stderr, exitCode } = await project.run();
    expect(Object.fromEntries(trials.map(({ model, outcome }) => [model, outcome]))).toEqual({
      ...{ 'm-0.2-huge': 'provider_error', 'm-0.7-huge': 'provider_error' },
      ...{ 'm-0.2-it-s-small': 'accepted', 'm-0.7-it-s-small': 'rejected' },
    });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('Did not fit: m-0.2-huge, m-0.7-huge.')]);
    const [resumed, verified] = [
      await project.start(['resume', 'latest']),
      await project.start(['bundle', 'verify', runDir]),
    ];
    expect(resumed.stdout).toMatch(/m temperature +0\.2 +1 +100%.*\n +0\.7 +1 +0% +- +-100 points, may be chance/);
    expect(verified.exitCode, verified.stdout).toBe(0);
    expect(readText(path.join(project.dir, 'starts'))).toBe("huge.gguf\nit's small.gguf\n");
  });
});
