// The real CLIs, in real containers, against the scripted model. The first run installs their kits.
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json as readJsonBody } from 'node:stream/consumers';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { resolveAgent } from '../../src/agents/agents.js';
import { UNLISTED_TOOL } from '../../src/gateway/wire.js';
import {
  type Script,
  type ScriptedRequest,
  type ScriptedReply,
  startScriptedModel,
} from '../../src/models/scripted.js';
import { describeOn } from '../support/engines.js';
import { readJsonLines, readText } from '../support/files.js';
import { SHIPPED, makeProject } from '../support/project.js';

const KINDS = ['qwen-code', 'opencode', 'codex'];
const AGENTS = Object.fromEntries(KINDS.map((kind) => [kind, { kind }]));
const FIX = 'echo 42 > answer.txt';
const SUMMARY = 'I made the fix.\nSTATUS: done\nTESTS: not-run';

const shellCallOf = (kind: string, command: string) => resolveAgent(kind, {}).kind.kit!.shellCall(command);
const offeredIn = ({ tools }: ScriptedRequest): string[] =>
  (tools as { function: { name: string } }[]).map((tool) => tool.function.name);
const turnOf = ({ messages }: ScriptedRequest): number => messages.filter(({ role }) => role === 'assistant').length;

/** One script serves all three agents, and tells them apart by their shell tools. */
function byAgent(
  stepFor: (kind: string, turn: number) => ScriptedReply,
  side = (): ScriptedReply => ({ text: 'OK.' }),
): Script {
  return (request) => {
    const kind = KINDS.find((known) => offeredIn(request).includes(shellCallOf(known, '').tool));
    return kind === undefined ? side() : stepFor(kind, turnOf(request));
  };
}

const shell = (kind: string, command: string): ScriptedReply => ({ calls: [shellCallOf(kind, command)] });
const failing = (status: number, message = 'It broke.'): ScriptedReply => ({ error: { status, message } });

async function serve(script: Script): Promise<string> {
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  return model.url;
}

/** Answers only the Responses API, with `items` for each turn. Returns its URL, and the requests that offered tools. */
async function serveResponses(turns: object[][]): Promise<{ url: string; requests: Record<string, unknown>[] }> {
  const requests: Record<string, unknown>[] = [];
  const server = http.createServer(async (request, response) => {
    if (request.url === '/v1/models') return void response.end(JSON.stringify({ data: [{ id: 'native-model' }] }));
    if (request.url !== '/v1/responses') return void response.writeHead(404).end();
    const body = (await readJsonBody(request)) as Record<string, unknown>;
    const output = turns.at(body.tools ? requests.push(body) - 1 : -1) ?? [];
    const usage = { input_tokens: 5000, output_tokens: 20, total_tokens: 5020 };
    const events = [
      { type: 'response.created', response: { id: 'r' } },
      ...output.map((item, output_index) => ({ type: 'response.output_item.done', output_index, item })),
      { type: 'response.completed', response: { id: 'r', status: 'completed', output, usage } },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests };
}

describeOn('docker', 'the real CLIs', (engine: string) => {
  const projectFor = (url: string, config: object = {}) =>
    makeProject({
      engine,
      config: {
        agents: AGENTS,
        models: { local: { url, context: 65_536 } },
        concurrency: KINDS.length,
        watchdog: { providerFaults: 2 },
        ...config,
      },
    });

  beforeAll(async () => {
    const { exitCode, stderr } = await makeProject({ engine }).start(['agent', 'install', ...KINDS]);
    expect(exitCode, stderr).toBe(0);
  });

  it('are all accepted on a shipped task, and shown side by side', async () => {
    const task = 'orders-export';
    const apply = `git apply <<'PATCH'\n${readText(SHIPPED.hiddenTests, task, 'solution.patch')}PATCH`;
    const summary = 'I fixed the export.\nSTATUS: done\nTESTS: passed';
    const script = byAgent(
      (kind, turn) => [shell(kind, apply), shell(kind, 'node --test test/*.test.js')][turn] ?? { text: summary },
    );
    const project = projectFor(await serve(script), SHIPPED);
    const { exitCode, stdout, stderr } = await project.start(['run', '--task', task]);
    expect(exitCode, stderr).toBe(0);

    const shown = await project.json(['show', 'latest']);
    for (const kind of KINDS) {
      expect(stdout).toMatch(new RegExp(`^${task} +${kind}\\S* +accepted `, 'm'));
      expect(stdout).toMatch(new RegExp(`^\\d +${kind}\\S* +1/1 `, 'm'));
      const trial = shown.trial(kind);
      // No flag: none reaches for the network, or offers a tool beyond its default list.
      expect(trial).toMatchObject({ outcome: 'accepted', turns: 3, toolCalls: 2, details: { summary } });
      expect(trial.flagCodes.filter((code: string) => !/^(boundary|gpu)_/.test(code))).toEqual([]);
      expect(trial.details.tools.offered.sort()).toEqual(trial.details.tools.declared.sort());
    }
  });

  // Starting a CLI is most of the cost, so this trial and the next each answer two questions.
  it('pass on output that they read late, and lose only the summary by an answer filed as reasoning', async () => {
    // The CLI is held still, as a busy machine would hold it. The output is more than one read of a terminal.
    const wakeLater = `trap '' HUP; ( (sleep 1; kill -CONT $PPID) </dev/null >/dev/null 2>&1 & )`;
    const command = `${wakeLater}; kill -STOP $PPID; ${FIX}; seq -f 'größe %03g' 500`;
    const printed = Array.from({ length: 500 }, (_, at) => `größe ${String(at + 1).padStart(3, '0')}`);
    const script = byAgent((kind, turn) => [shell(kind, command)][turn] ?? { reasoning: SUMMARY });
    const requests: ScriptedRequest[] = [];
    const result = await projectFor(await serve((request) => (requests.push(request), script(request)))).run();

    for (const kind of KINDS) {
      const answer = requests.find((one) => turnOf(one) === 1 && offeredIn(one).includes(shellCallOf(kind, '').tool));
      expect(JSON.stringify(answer?.messages.at(-1)).match(/größe \d{3}/g), kind).toEqual(printed);
      const trial = result.trial(kind);
      expect(trial).toMatchObject({ agent: kind, outcome: 'accepted', score: { completion: 5 } });
      expect(trial.flagCodes).toContain('answer_in_reasoning');
    }
  });

  it('never offer the model an unlisted tool, refuse a call to one, and go on, after a failed request too', async () => {
    // Each call would work, were its tool listed. Qwen Code offers only what is listed, so it has nothing to strip.
    const file = '/workspace/unlisted.txt';
    const unlisted = {
      'qwen-code': { tool: 'write_file', args: { file_path: file, content: 'x' }, isOffered: false },
      opencode: { tool: 'write', args: { filePath: file, content: 'x' }, isOffered: true },
      codex: { tool: 'write_stdin', args: { session_id: 1, chars: file }, isOffered: true },
    };
    const agents = {
      'qwen-code': { tools: ['run_shell_command', 'read_file'] },
      opencode: { tools: ['bash', 'edit'] },
      codex: { tools: ['exec_command'] },
    };
    const failedFor = new Set<string>();
    const script = byAgent((kind, turn) => {
      if (turn < 2) return turn === 0 ? { calls: [unlisted[kind as 'codex']] } : shell(kind, FIX);
      return failedFor.has(kind) ? { text: SUMMARY } : (failedFor.add(kind), failing(500));
    });
    const requests: ScriptedRequest[] = [];
    const result = await projectFor(await serve((request) => (requests.push(request), script(request))), {
      agents,
    }).run();

    for (const [kind, { tool, isOffered }] of Object.entries(unlisted)) {
      const trial = result.trial(kind);
      expect(trial).toMatchObject({ outcome: 'accepted', turns: 3, toolCalls: 2, patch: { files: 1 } });
      expect(trial.details.summary).toBe(SUMMARY);
      expect(trial.flagCodes).toContain('unlisted_tool_call');
      expect(trial.flagCodes).toContain('provider_fault_recovered');
      expect(trial.flagCodes.includes('tools_stripped')).toBe(isOffered);
      const [first] = readJsonLines(trial.dir, 'model.jsonl').filter(
        ({ type }: { type: string }) => type === 'response',
      );
      expect(first.toolCalls).toMatchObject([{ name: tool, listed: false, arguments: expect.stringContaining(file) }]);
      expect(requests.flatMap(offeredIn)).not.toContain(tool);
    }
    const refusals = requests.filter((request) => turnOf(request) === 1).map(({ messages }) => messages.slice(-2));
    expect(refusals).toHaveLength(KINDS.length);
    for (const [call, answer] of refusals) {
      expect(call).toMatchObject({ tool_calls: [{ function: { name: UNLISTED_TOOL, arguments: '{}' } }] });
      expect(JSON.stringify(answer)).toMatch(/not found|unavailable tool|unsupported call/);
    }
  });

  describe('after a fix that passes every test', () => {
    const overflow = failing(400, "This model's maximum context length is 65536 tokens.");
    const malformed = failing(500, 'error parsing tool call: raw=\'{"command":\'');
    const cut: ScriptedReply = { text: 'I will now', breakOff: 'end' };

    // `all`: from then on the server fails every request. `own`: only the agent's.
    it.each([
      ['HTTP 400', 'all', 'provider_error', failing(400), { kind: 'http', status: 400 }],
      ['HTTP 401', 'all', 'provider_error', failing(401), { kind: 'http', status: 401 }],
      ['HTTP 429', 'all', 'provider_error', failing(429), { kind: 'http', status: 429 }],
      ['HTTP 500', 'all', 'provider_error', failing(500), { kind: 'http', status: 500 }],
      ['an error inside a stream', 'all', 'provider_error', failing(200), { kind: 'stream_error' }],
      ['a cut stream', 'all', 'provider_error', cut, { kind: 'cut' }],
      ['an empty reply', 'all', 'provider_error', {}, { kind: 'empty' }],
      ['HTTP 400', 'own', 'agent_error', failing(400), { kind: 'http', status: 400 }],
      ['an empty reply', 'own', 'agent_error', {}, { kind: 'empty' }],
      ['overflow', 'all', 'context_overflow', overflow, { kind: 'overflow', status: 400 }],
      ['a malformed tool call', 'own', 'agent_error', malformed, { kind: 'malformed_tool_call', status: 500 }],
    ])('%s for %s requests is %s', async (_name, reach, outcome, fault, providerError) => {
      let hasFailed = false;
      const script = byAgent(
        (kind, turn) => (turn === 0 ? shell(kind, FIX) : ((hasFailed = true), fault)),
        () => (hasFailed && reach === 'all' ? fault : { text: 'OK.' }),
      );
      const result = await projectFor(await serve(script)).run();
      const isExcluded = outcome === 'provider_error';
      for (const kind of KINDS) {
        const trial = result.trial(kind);
        const expected = { agent: kind, outcome, fault: isExcluded ? 'provider' : 'agent', turns: 1, providerError };
        expect(trial).toMatchObject(expected);
        expect(trial.providerError.count).toBeLessThanOrEqual(2);
        expect(trial.score).toEqual(isExcluded ? null : expect.objectContaining({ hidden: 60 }));
      }
    });
  });

  it('OpenCode is not taken for finished when it compacts', async () => {
    // The output fills the window, and the reply after the compaction takes longer than the exit grace.
    const work = [shell('opencode', 'yes "a long line of output" | head -1200'), shell('opencode', FIX)];
    let hasCompacted = false;
    const url = await serve(({ tools, stream }) => {
      if (tools.length > 1) return work.shift() ?? { text: SUMMARY, delayMs: 6000 };
      hasCompacted ||= stream;
      return { text: 'What has happened so far.' };
    });
    const result = await projectFor(url, {
      agents: { opencode: {} },
      models: { local: { url, context: 12_000 } },
      watchdog: { exitGrace: '5s' },
    }).run();
    expect(hasCompacted).toBe(true);
    expect(result.trial('opencode')).toMatchObject({ outcome: 'accepted', details: { summary: SUMMARY } });
  });

  it('Codex speaks natively to a server that has the Responses API', async () => {
    const call = (name: string, args: object): object[] => [
      { type: 'function_call', id: `fc_${name}`, call_id: name, name, arguments: JSON.stringify(args) },
    ];
    const { url, requests } = await serveResponses([
      call('write_stdin', { session_id: 1 }),
      call('exec_command', { cmd: FIX }),
      [{ type: 'message', id: 'm', role: 'assistant', content: [{ type: 'output_text', text: SUMMARY }] }],
    ]);
    const result = await projectFor(url, {
      agents: { codex: { tools: ['exec_command'] } },
      models: { local: { url, reasoning: 'high', temperature: 0 } },
    }).run();

    const trial = result.trial('codex');
    expect(trial).toMatchObject({ outcome: 'accepted', turns: 3, toolCalls: 2, details: { summary: SUMMARY } });
    expect(trial.tokens).toEqual({ prompt: 15_000, completion: 60, estimated: false });
    expect(trial.flagCodes).toEqual(expect.arrayContaining(['tools_stripped', 'unlisted_tool_call']));
    const pinned = { model: 'native-model', reasoning: { effort: 'high' }, temperature: 0 };
    expect(requests).toMatchObject(Array(3).fill({ ...pinned, tools: [{ name: 'exec_command' }] }));
    expect(JSON.stringify(requests[1]?.input)).toContain(`unsupported call: ${UNLISTED_TOOL}`);
  });
});
