import { describe, expect, it } from 'vitest';
import { resolveAgent } from '../../src/agents/agents.js';
import { withModules } from '../../src/agents/modules.js';
import { prepareVariant } from '../../src/agents/variant.js';
import { assertVariantArrives } from '../../src/batch/variant-check.js';
import { readConfigDocument } from '../../src/config/load.js';
import { costOf } from '../../src/trial/cost.js';
import { tempDir, writeFiles } from '../support/files.js';

const agentsOf = (settings) => readConfigDocument({ agents: { x: settings } }, 'trialbox.yaml').agents;
const agentOf = (settings) => resolveAgent('x', agentsOf(settings).x);
const mcp = { disk: { command: ['server'], tools: ['search'] } };

describe('an entry under agents', () => {
  it.each([
    [{ kind: 'pi', mcp }, /agents\.x\.mcp means nothing to a pi agent/],
    [{ kind: 'noop', instructions: 'a.md' }, /instructions means nothing/],
    [{ kind: 'acp', command: ['a'], package: 'acme' }, /NAME@VERSION/],
    [{ kind: 'acp', command: ['a'], package: 'acme@1.0.0', kit: 'k' }, /both a kit and a package/],
    [{ kind: 'codex', mcp: { disk: { command: ['server'] } } }, /tools/],
    ...['../x', '/workspace/x', 'a/../..', '~/'].map((place) => [
      { files: { [place]: 'f' } },
      /inside the home folder/,
    ]),
  ])('%j is refused', (settings, message) => expect(() => agentOf(settings)).toThrow(message));

  it("has the tools of its skills and servers in its list, by the agent's names", () => {
    const { tools } = agentOf({ kind: 'claude-code', tools: ['Bash'], skills: ['s'], mcp });
    expect(tools).toEqual(['Bash', 'Skill', 'mcp__disk__search']);
  });

  it.each([
    [{ instructions: '/nowhere.md' }, /instructions: there is no file \/nowhere\.md/],
    [{ skills: ['/nowhere'] }, /has no SKILL\.md/],
    [{ files: { a: '/nowhere' } }, /files: there is no \/nowhere/],
  ])('%j names what is missing', async (settings, message) => {
    const preparing = prepareVariant(agentOf({ kind: 'pi', ...settings }), () => undefined, { hide: [] });
    await expect(preparing).rejects.toThrow(message);
  });

  it.each([
    ['export const kind = {};', {}, /default.*(missing|AgentKind)/],
    ['export default { model: "required" };', {}, /launch/],
    ['export default {', {}, /cannot be loaded/],
    ['export default { model: "unused", launch() {} };', { kind: 'codex' }, /"codex" is another kind/],
  ])('the module %j is refused', async (code, settings, message) => {
    const module = `${writeFiles(tempDir(), { 'a.mjs': code })}/a.mjs`;
    await expect(withModules(agentsOf({ module, ...settings }))).rejects.toThrow(message);
  });
});

it('a variant that does not reach the model stops the run', () => {
  const ready = {
    agent: agentOf({ kind: 'codex', mcp, skills: ['/skills/count-up'], instructions: 'a.md' }),
    variant: { instructions: 'Always whistle. <!-- hidden remark -->' },
  };
  const check = (body, offeredTools) => () => assertVariantArrives(ready, [{ body, offeredTools }]);
  expect(check('Always whistle. count-up', ['search'])).not.toThrow();
  expect(check('Always whistle. count-up', ['other'])).toThrow(/did not offer the model search\. It offered other/);
  expect(check('Always whistle.', ['search'])).toThrow(/did not tell the model of/);
  expect(check('count-up', ['search'])).toThrow(/did not give the model all of a\.md/);
});

it('a cost follows from tokens, or from energy that was all its own', () => {
  const spent = { tokens: { prompt: 3e6, completion: 1e6 }, requests: { cached: { tokens: 2e6 } }, gpu: null };
  expect(costOf({ input: 3, output: 15, cachedInput: 0.5 }, spent)).toBe(19);
  expect(costOf({ input: 3, output: 15 }, spent)).toBe(24);
  const on = (gpu) => costOf({ kWh: 0.25 }, { ...spent, gpu });
  expect([on({ energyJ: 7.2e6 }), on({ energyJ: 7.2e6, shared: true }), on({ energyJ: null }), on(null)]).toEqual([
    0.5,
    ...Array(3),
  ]);
});
