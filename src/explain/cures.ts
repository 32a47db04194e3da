// Details of one setup's failures that share a cause, and the setting that would cure them.
import { z } from 'zod';
import type { RunRecord } from '../bundle/run-schema.js';
import { cellsIn } from '../config/sweep.js';
import { allPass } from '../grading/tally.js';
import { curesFor } from '../models/servers/index.js';
import type { CauseCode } from './causes.js';
import type { Signs } from './signs.js';

export interface Advice {
  /** Goes on from the cause's own words. */
  detail?: string | false;
  /** Keys of trialbox.yaml. */
  settings?: string[];
  cure?: string | undefined;
}

const budgetSchema = z
  .object({ time: z.string(), turns: z.int(), toolCalls: z.int(), tokens: z.int() })
  .partial()
  .catch({});

const inK = (tokens: number): string =>
  tokens < 1024 ? String(tokens) : `${Number((tokens / 1024).toFixed(tokens < 10_240 ? 1 : 0))}k`;

/** `failures` are of one setup, and there is at least one. */
export function adviceFor(code: CauseCode, failures: readonly Signs[], run: RunRecord): Advice {
  const { agent = '', model, server } = failures[0]?.trial ?? {};
  const keyOf = (section: 'agents' | 'models', name: string): string =>
    `${section}.${cellsIn(run.config[section]).get(name)?.of ?? name}`;
  const [cures, budget] = [curesFor(server?.kind ?? 'other'), budgetSchema.parse(run.config.budget)];
  const howMany = (holds: (signs: Signs) => boolean, words: string): string | false =>
    failures.some(holds) && `${failures.filter(holds).length} of ${failures.length} ${words}`;
  const passing = (): string | false =>
    howMany(
      ({ trial: { tests } }) => tests.hidden.passed > 0 && allPass(tests.hidden) && allPass(tests.regression),
      'had a patch that passes',
    );
  const raise = (...settings: string[]): Advice => ({ settings, cure: `Raise ${settings.join(' and ')}.` });
  const tools = `${keyOf('agents', agent)}.tools`;

  switch (code) {
    case 'context_overflow':
    case 'lost_context': {
      const declared = run.models.find(({ key }) => key === model)?.context;
      const context = server?.servedContext ?? declared;
      const fullest = failures.reduce((most, { requests }) => Math.max(most, requests()?.fullestTokens ?? 0), 0);
      const setting = `${keyOf('models', model ?? '')}.context`;
      return {
        detail: fullest > 0 && `their prompts reached ${inK(fullest)}${context ? ` of ${inK(context)}` : ' tokens'}`,
        settings: [setting],
        cure: `Raise ${setting}. ${cures.context(2 * (declared ?? context ?? Math.max(fullest, 16_384)))}`,
      };
    }
    case 'timeout':
      return {
        detail: [budget.time && `they had ${budget.time}`, passing()].filter(Boolean).join(', and '),
        ...raise('budget.time'),
      };
    case 'over_budget': {
      const { turns = Infinity, toolCalls = Infinity, tokens = Infinity } = budget;
      const spent = failures.map(({ trial }): [setting: string, limit: string] => {
        if (trial.toolCalls > toolCalls) return ['budget.toolCalls', `${toolCalls} tool calls`];
        if (trial.tokens.prompt + trial.tokens.completion > tokens) return ['budget.tokens', `${tokens} tokens`];
        // Titles and summaries have a budget of turns of their own, which the record does not count.
        return trial.turns >= turns ? ['budget.turns', `${turns} turns`] : ['caps.output', 'their cap on output'];
      });
      const limits = new Map(spent);
      return {
        detail: [`they used up ${[...limits.values()].join(' or ')}`, passing()].filter(Boolean).join(', and '),
        ...raise(...limits.keys()),
      };
    }
    case 'out_of_memory':
      return raise('sandbox.memory');
    case 'patch_too_large':
      return raise('caps.patch', 'caps.files');
    case 'tools_unsupported':
    case 'tool_call_as_text':
      return { cure: cures.toolCalls };
    case 'unknown_tool':
      return { settings: [tools], cure: `If the agent has the tools that they called, add them to ${tools}.` };
    case 'reply_repeats': {
      const setting = `${keyOf('models', model ?? '')}.temperature`;
      return {
        settings: [setting],
        cure: `Try a higher ${setting}, a repeat penalty on the server, or a larger quantisation. A longer reply would not help.`,
      };
    }
    case 'reply_cut_off':
      return { cure: "Raise the server's or the agent's limit on a reply, or have the model reason less." };
    case 'edit_not_applied': {
      // An agent's kind says before the run if it cannot edit with the tools that it has.
      const cure = run.warnings.find((warning) => warning.includes(`agents.${agent}.tools`));
      return { cure, settings: cure ? [tools] : [] };
    }
    case 'no_change':
      return { detail: model !== null && howMany(({ trial }) => trial.toolCalls === 0, 'called no tool') };
    default:
      return {};
  }
}
