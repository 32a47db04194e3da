import { expect, it, onTestFinished } from 'vitest';
import { ModelPool } from '../../src/batch/model-pool.js';
import { SILENT } from '../../src/batch/observer.js';
import { configSchema } from '../../src/config/schema.js';
import { answer, llamaCppRoutes, startFakeServer } from '../support/model-servers.js';

async function use(applyTemplate, tools) {
  const routes = llamaCppRoutes();
  const props = { ...routes['/props'], chat_template_caps: { supports_tools: false } };
  const { url } = await startFakeServer({ ...routes, '/props': props, '/apply-template': applyTemplate });
  const config = configSchema.parse({ models: { local: { url } } });
  const agents = [{ kind: { model: 'required' }, tools }];
  const pool = new ModelPool({
    config,
    configDir: '.',
    agents,
    observer: SILENT,
    signal: new AbortController().signal,
  });
  onTestFinished(() => pool.close());
  return (await pool.use('local')).server.warnings.map(({ code }) => code);
}

it('refuses a llama.cpp whose prompt lacks the tools that an agent needs', async () => {
  await expect(use({ prompt: 'Say OK.' }, ['edit'])).rejects.toThrow(/leaves the tools out[^]*--chat-template-file/);
});

it.each([
  ['no agent lists a tool', { prompt: 'Say OK.' }, null],
  ['the server adds them', (response, { body }) => answer(200, { prompt: JSON.stringify(body) })(response), ['edit']],
  ['the server does not show its prompt', answer(404), ['edit']],
])('only warns of a template with no tools if %s', async (_, applyTemplate, tools) => {
  expect(await use(applyTemplate, tools)).toEqual(['tools_unsupported']);
});
