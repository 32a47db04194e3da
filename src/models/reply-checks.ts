import { plural } from '../common/text.js';
import type { ServerFacts, ServerWarning } from './server-facts.js';
import { curesFor } from './servers/index.js';

/** One request and its reply, as the gateway saw them. */
export interface CheckedExchange {
  requestChars: number;
  promptTokens: number | null;
  reportedModel: string | null;
  text: string;
  reasoning: string;
  toolCalls: number;
  offeredTools: number;
}

// No real window is under 2,048 tokens, so a count that stays well below that was not cut to fit one.
const FEWEST_TOKENS = 1500;
// Code and prose take 3 to 5 characters a token.
const USUAL_CHARS_PER_TOKEN = 4;
const MOST_CHARS_PER_TOKEN = 10;
const COLLAPSE_SHARE = 0.75;
const PLATEAU_CHARS = 8000;
const PLATEAU_CHARS_PER_TOKEN = 100;

interface Prompt {
  chars: number;
  tokens: number;
  /** The reasoning in earlier replies. Agents send it back, and many chat templates rightly leave it out. */
  reasoningChars: number;
}

function collapsed(before: Prompt, after: Prompt): boolean {
  const fewestExpected = before.tokens - after.reasoningChars / 2;
  return before.tokens >= FEWEST_TOKENS && after.tokens < fewestExpected * COLLAPSE_SHARE;
}

function plateaued(before: Prompt, after: Prompt): boolean {
  const addedChars = after.chars - before.chars - after.reasoningChars;
  return (
    before.tokens >= FEWEST_TOKENS &&
    addedChars >= PLATEAU_CHARS &&
    after.chars > after.tokens * USUAL_CHARS_PER_TOKEN &&
    (after.tokens - before.tokens) * PLATEAU_CHARS_PER_TOKEN < addedChars
  );
}

/** The first prompt of which the server read only a part. */
function findTruncated(exchanges: readonly CheckedExchange[], servedContext: number | null): Prompt | undefined {
  // Titles, summaries and sub-agents are conversations of their own, and offer other tools.
  const conversations = new Map<number, Prompt[]>();
  let reasoningChars = 0;
  for (const { requestChars: chars, promptTokens: tokens, offeredTools, reasoning } of exchanges) {
    const prompt = { chars, tokens: tokens ?? 0, reasoningChars };
    reasoningChars += reasoning.length;
    if (prompt.tokens <= 0) continue;
    if (chars - prompt.reasoningChars > (servedContext ?? Infinity) * MOST_CHARS_PER_TOKEN) return prompt;
    const earlier = conversations.get(offeredTools) ?? [];
    const last = earlier.at(-1);
    // A request that shrank was compacted by the agent, and starts afresh.
    if (last === undefined || chars < last.chars) conversations.set(offeredTools, [prompt]);
    else if (collapsed(last, prompt) || earlier.some((before) => plateaued(before, prompt))) return prompt;
    else earlier.push(prompt);
  }
  return undefined;
}

function checkTruncation(exchanges: readonly CheckedExchange[], facts: ServerFacts): ServerWarning[] {
  const prompt = findTruncated(exchanges, facts.servedContext);
  if (prompt === undefined) return [];
  const longest = exchanges.reduce((most, { requestChars }) => Math.max(most, requestChars), 0);
  const needed = Math.max(longest / 3, (facts.servedContext ?? prompt.tokens) * 2, 32_768);
  const message =
    `The server cut the prompt without saying so: it read ${plural(prompt.tokens, 'token')} of a request of ` +
    `${plural(prompt.chars, 'character')}. ${curesFor(facts.kind).context(2 ** Math.ceil(Math.log2(needed)))}`;
  return [{ code: 'context_truncated', message }];
}

// Each asks for the start of a call and not just a tag, which an answer may well mention.
const TOOL_CALL_MARKUP: readonly RegExp[] = [
  // Hermes and Qwen 2.5; GLM
  /<(tool_call|function_call|tools)>\s*(\[\s*)?\{|<tool_call>\s*[\w.-]+\s*<arg_key>/,
  // Qwen3-Coder; Llama 3.1
  /<function=[\w.-]+>\s*(<parameter=|<\/function>|\{)|<tool_call>\s*<function=|<\|python_tag\|>\s*[\w{]/,
  // Mistral
  /\[TOOL_CALLS\]\s*(\[\s*\{|[\w.-]+(\[ARGS\]|\[CALL_ID\]|\{))/,
  // gpt-oss
  /<\|channel\|>\w+ to=functions\./,
  // Bare JSON, but not a tool's definition
  /"name"\s*:\s*"[\w.-]+"\s*,\s*"(arguments|parameters)"\s*:\s*("\{|\{(?!\s*"type"\s*:\s*"object"))/,
  /^\s*(```\w*\s*)?\{\s*"(arguments|parameters)"\s*:\s*\{.*\}\s*,\s*"name"\s*:\s*"[\w.-]+"\s*\}/s,
];

function checkToolCalls(exchanges: readonly CheckedExchange[], facts: ServerFacts): ServerWarning[] {
  const count = exchanges.filter(
    ({ offeredTools, toolCalls, text, reasoning }) =>
      offeredTools > 0 && toolCalls === 0 && TOOL_CALL_MARKUP.some((call) => call.test(text) || call.test(reasoning)),
  ).length;
  if (count === 0) return [];
  const problem = `In ${plural(count, 'turn')} the model wrote a tool call that the server passed on as text, so it never ran.`;
  return [{ code: 'tool_call_as_text', message: `${problem} ${curesFor(facts.kind).toolCalls}` }];
}

/** Signs in a trial's exchanges that the server, and not the agent, spoiled it. At most one warning a code. */
export function checkExchanges(exchanges: readonly CheckedExchange[], facts: ServerFacts): ServerWarning[] {
  return [checkTruncation, checkToolCalls].flatMap((check) => check(exchanges, facts));
}
