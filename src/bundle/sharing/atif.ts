// A trial as a trajectory in ATIF, the format of Harbor. It tells what the gateway saw, not what the agent printed.
import path from 'node:path';
import { parseJson } from '../../common/text.js';
import { fullPrompt } from '../../task/prompt.js';
import type { ContentReader } from '../content.js';
import { promptFileOf, readPrompt } from '../inputs.js';
import { TRIAL_FILES } from '../layout.js';
import type { Bundle, StoredTrial } from '../reader.js';
import { type ModelStep, type TranscriptStep, readTranscript } from '../transcript.js';
import { toJson } from '../writer.js';

/** Version 1.8 adds only audio, and some readers stop at 1.7. */
const VERSION = 'ATIF-v1.7';
const DEEPEST_ARGUMENTS = 50;

type AtifObject = Record<string, unknown>;

const isShallow = (value: unknown, room: number): boolean =>
  value === null ||
  typeof value !== 'object' ||
  (room > 0 && Object.values(value).every((inner) => isShallow(inner, room - 1)));

/** ATIF wants an object, and a model can write anything. */
function argumentsOf(text: string): AtifObject {
  const value = parseJson(text);
  const isObject = value !== null && typeof value === 'object' && !Array.isArray(value);
  return isObject && isShallow(value, DEEPEST_ARGUMENTS)
    ? { arguments: value }
    : { arguments: {}, extra: { raw_arguments: text } };
}

function modelStep(step: ModelStep): AtifObject {
  const { usage, fault } = step;
  // Some servers give every call the same id.
  const isShared = new Set(step.calls.map(({ id }) => id)).size < step.calls.length;
  const calls = step.calls.map((call, at) => ({ ...call, id: isShared ? `${call.id}-${at + 1}` : call.id }));
  const results = calls.flatMap(({ id, result }) => (result ? [{ source_call_id: id, content: result.text }] : []));
  return {
    timestamp: step.time,
    source: 'agent',
    model_name: step.model ?? undefined,
    message: step.text,
    reasoning_content: step.reasoning || undefined,
    ...(calls.length > 0 && {
      tool_calls: calls.map((call) => ({
        tool_call_id: call.id,
        function_name: call.name,
        ...argumentsOf(call.arguments),
      })),
    }),
    ...(results.length > 0 && { observation: { results } }),
    ...(usage && { metrics: { prompt_tokens: usage.promptTokens, completion_tokens: usage.completionTokens } }),
    llm_call_count: 1,
    extra: {
      duration_ms: step.durationMs,
      finish_reason: step.finishReason,
      offered_tools: step.hadTools,
      ...(fault && { fault }),
    },
  };
}

const stepOf = (step: TranscriptStep): AtifObject =>
  step.role === 'model' ? modelStep(step) : { timestamp: step.time, source: step.role, message: step.text };

/** For an agent that asked no model: what it was told, and what it answered. */
async function stepsWithoutModel(bundle: Bundle, trial: StoredTrial, content: ContentReader): Promise<AtifObject[]> {
  const file = promptFileOf(bundle, trial.task);
  const prompt = file && (await readPrompt(file, trial.task, content));
  const summary = (await content.details(trial))?.summary;
  if (prompt === null || summary === undefined) return [];
  return [
    { timestamp: trial.startedAt, source: 'user', message: fullPrompt(prompt.trimEnd()) },
    { timestamp: trial.endedAt, source: 'agent', message: summary, llm_call_count: 0 },
  ];
}

/** Half of a surrogate pair is legal in JSON, and refused by Harbor. */
const wellFormed = (json: string): string =>
  json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (escape) => (escape === '\\\\' ? escape : '\ufffd'));

/** JSON text, or null if the trial's content cannot be read. */
export async function trajectoryOf(bundle: Bundle, trial: StoredTrial, content: ContentReader): Promise<string | null> {
  const { run } = bundle;
  const log = await content.text(path.join(trial.dir, TRIAL_FILES.model));
  if (log === null) return null;
  const seen = readTranscript(log).map(stepOf);
  const steps = seen.length > 0 ? seen : await stepsWithoutModel(bundle, trial, content);
  if (steps.length === 0) return null;

  const agent = run.agents.find(({ name }) => name === trial.agent);
  const { task, repetition, outcome, fault, score, tests, agentMs, gpu, flags } = trial;
  const trajectory = {
    schema_version: VERSION,
    session_id: `${run.id}/${trial.id}`,
    agent: {
      name: trial.agent,
      version: agent?.version ?? 'unknown',
      model_name: run.models.find(({ key }) => key === trial.model)?.name ?? trial.model ?? undefined,
      extra: { kind: agent?.kind },
    },
    steps: steps.map((step, at) => ({ step_id: at + 1, ...step })),
    final_metrics: {
      total_prompt_tokens: trial.tokens.prompt,
      total_completion_tokens: trial.tokens.completion,
      total_steps: steps.length,
    },
    extra: {
      trialbox: {
        task,
        repetition,
        outcome,
        fault,
        score,
        tests,
        agentMs,
        gpu,
        flags,
        tokensEstimated: trial.tokens.estimated,
        scriptedModel: trial.server?.kind === 'scripted',
      },
    },
  };
  return wellFormed(toJson(trajectory));
}
