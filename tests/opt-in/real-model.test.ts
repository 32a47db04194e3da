// A real model on real llama.cpp and real Ollama. docs/development.md says how to run it.
import path from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { isCounted } from '../../src/bundle/outcome.js';
import { readJsonLines, readText, tempDir, writeFiles } from '../support/files.js';
import { freePort } from '../support/model-servers.js';
import { makeProject } from '../support/project.js';
import * as traffic from '../support/recorded-traffic.js';
import * as supplies from './supplies.js';

// This only ends a hang. A model on a busy CPU writes a few tokens a minute.
vi.setConfig({ testTimeout: 3 * 3_600_000 });

const { JINJA_TEMPLATE, MOST_TOKENS, REAL_DIR, THREADS } = supplies;
const CONTEXT = 4096;
const MODEL = { name: 'smol', model: 'SmolLM2-1.7B-Instruct', quantization: 'q4_K_M', context: CONTEXT };
const SMALLEST = { name: 'smallest', model: 'SmolLM2-135M-Instruct', quantization: 'q8_0', context: CONTEXT };
const COMMON = { runs: path.join(REAL_DIR, 'runs'), budget: { time: '60m', turns: 4 } };

const REPO = process.env.TRIALBOX_REAL_REPO ?? 'https://github.com/jpvanhal/inflection';
const COMMIT = 'e32443bb7dc1ba91a15336b5baab908d25f4b93a';
/** So small a model cannot find a fix, so it is told of one. */
const PROMPT =
  'titleize() leaves a word in lower case if it starts with an accented letter. In the file /workspace/inflection.py, ' +
  'replace the old string `?[a-z]` with the new string `?[a-zà-ÿ]`.';

async function llamaCommand(file, context, port) {
  const where = ['--host', '127.0.0.1', '--port', port];
  const size = ['--ctx-size', context, '--parallel', 1, '--threads', THREADS, '--n-predict', MOST_TOKENS];
  return [await supplies.getLlamaServer(), '--model', file, '--jinja', ...size, ...where].map(String);
}

/** The server's own log is the independent count of the tokens that it generated. */
const generatedIn = (log) => [...log.matchAll(/(?<!prompt) eval time =.*?\/ +(\d+) tokens/g)].map(([, n]) => Number(n));

function report({ agent, outcome, details, turns, toolCalls, tokens, timing, server, sampling, flagCodes, dir }) {
  const { reason } = details;
  console.log({ agent, outcome, reason, turns, toolCalls, tokens, timing, server, sampling, flagCodes, dir });
}

describe.each(['llama.cpp', 'ollama'])('SmolLM2-1.7B on %s', (kind) => {
  /** Starts the server behind a recorder. Both have a temperature of 0 as the model's own, and nothing is pinned. */
  async function start(config, tasks) {
    const file = await supplies.getModel(MODEL);
    const port = await freePort();
    const own = ['--chat-template-file', JINJA_TEMPLATE, '--temp', '0', '--alias', MODEL.name];
    const [program, ...args] =
      kind === 'ollama'
        ? [await supplies.getOllama(), 'serve']
        : [...(await llamaCommand(file, CONTEXT, port)), ...own];
    const server = execa(program, args, { env: supplies.ollamaEnv(port), all: true, reject: false });
    const stop = () => (server.kill(), server);
    onTestFinished(stop);
    const ask = async (route) => (await fetch(`http://127.0.0.1:${port}${route}`)).json();
    await vi.waitFor(() => ask('/v1/models'), { timeout: 300_000, interval: 500 });
    const { url, exchanges } = await traffic.startRecorder(port);
    const models = { [kind]: { url, name: MODEL.name, context: CONTEXT } };
    const project = makeProject({ config: { ...COMMON, models, ...config }, tasks });

    /** Runs the one trial, and holds its record to what the server sent and logged. */
    const run = async (prompt) => {
      const trial = (await project.run()).trial('builtin');
      report(trial);
      const turns = exchanges.filter((exchange) => traffic.isTurn(exchange, prompt));
      expect(trial).toMatchObject({ turns: turns.length, tokens: traffic.usageOf(turns), attempt: 1 });
      expect(trial).toMatchObject({ server: { kind, servedContext: CONTEXT }, sampling: [{ temperature: 0 }] });
      expect(['accepted', 'rejected']).toContain(trial.outcome);
      expect(trial.toolCalls).toBeGreaterThan(0);
      expect(trial.patch.files).toBeGreaterThan(0);
      const counts = turns.map((turn) => traffic.usageOf([turn]).completion);
      if (kind === 'ollama') expect(await ask('/api/ps')).toEqual({ models: [] });
      else expect(generatedIn((await stop()).all)).toEqual(expect.arrayContaining(counts));
      return { ...trial, diff: readText(trial.dir, 'changes.patch') };
    };
    return { project, run, save: () => traffic.saveRecording(kind, exchanges, path.dirname(file)) };
  }

  test("edits a file in a graded trial of a public repo's commit", async () => {
    // A mirror of PyPI may have a private address.
    const setup = { allow: ['pypi.org:443', 'files.pythonhosted.org:443'] };
    const { project, run } = await start({ setup, agents: { builtin: { tools: ['edit'] } } }, {});
    const flags = ['--name', 'inflection', '--classification', 'public', '--yes'];
    const made = await project.start(['task', 'from-commit', REPO, COMMIT, ...flags], { all: true });
    expect(made.exitCode, made.all).toBe(0);
    writeFiles(project.dir, { 'tasks/inflection/prompt.md': PROMPT });

    const { outcome, diff, tests } = await run(PROMPT);
    expect(tests.hidden.total).toBe(2);
    expect(outcome === 'accepted', diff).toBe(/^\+.*\?\[a-zà-ÿ\]\)/m.test(diff));
  });

  test('writes a file in the trial that is recorded', async () => {
    const { run, save } = await start({ agents: traffic.RECORDED_AGENTS }, { answer: traffic.RECORDED_TASK });
    if (process.env.TRIALBOX_REAL_RECORD) onTestFinished(save);
    const { outcome, diff } = await run(traffic.RECORDED_TASK.prompt);
    expect(outcome === 'accepted', diff).toBe(/^\+42$/m.test(diff));
  });
});

describe('SmolLM2-135M on a llama.cpp that trialbox starts', () => {
  // Qwen Code needs far more than the model was trained for.
  const SERVED = 65536;

  async function projectWith(context, log, template = ['--chat-template-file', JINJA_TEMPLATE]) {
    const port = await freePort();
    const command = await llamaCommand(await supplies.getModel(SMALLEST), SERVED, port);
    const longer = ['--override-kv', `llama.context_length=int:${SERVED}`];
    const serve = ['sh', '-c', 'exec "$@" >"$0" 2>&1', log, ...command, ...longer, ...template];
    // Qwen Code sets its own limit on a reply. The penalty, and at last the budget, end one that repeats itself.
    const pins = { temperature: 0, seed: 1, frequencyPenalty: 1 };
    const agents = { builtin: {}, 'qwen-code': { tools: ['write_file'] } };
    const models = { llama: { url: `http://127.0.0.1:${port}/v1`, serve, context, ...pins } };
    return makeProject({ config: { ...COMMON, models, agents, budget: { time: '4m', turns: 4 } } });
  }

  test('completes trials whose outcome, tokens and context are true', async () => {
    const log = path.join(tempDir(), 'server.log');
    const result = await (await projectWith(SERVED, log)).run();
    const generated = generatedIn(readText(log));

    for (const trial of [result.trial('builtin'), result.trial('qwen-code')]) {
      report(trial);
      const { outcome, tokens, server } = trial;
      const usages = readJsonLines(trial.dir, 'model.jsonl').flatMap(({ usage }) => usage ?? []);
      expect(isCounted(outcome)).toBe(true);
      expect(outcome === 'accepted').toBe(
        trial.score?.efficiency > 0 && readText(trial.dir, 'changes.patch').includes('+42'),
      );
      expect(server).toMatchObject({ kind: 'llama.cpp', servedContext: SERVED });
      expect(tokens.prompt).toBeGreaterThan(0);
      expect(generated).toEqual(expect.arrayContaining(usages.map(({ completionTokens }) => completionTokens)));
      if (!tokens.estimated)
        expect(tokens.completion).toBe(usages.reduce((sum, usage) => sum + usage.completionTokens, 0));
    }
  });

  test("with the model's own template, which drops the tools, fails before the first trial", async () => {
    const result = await (await projectWith(SERVED, '/dev/null', [])).run();
    expect([result.trials, result.error]).toEqual([undefined, expect.stringContaining('leaves the tools out')]);
  });

  test('that serves less context than is declared fails before the first trial', async () => {
    const result = await (await projectWith(2 * SERVED, '/dev/null')).run();
    expect([result.trials, result.error]).toEqual([undefined, expect.stringMatching(/65,?536/)]);
  });
});
