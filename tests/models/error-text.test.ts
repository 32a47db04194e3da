import { expect, it } from 'vitest';
import { isContextOverflow, isMalformedToolCall } from '../../src/models/error-text.js';

const classify = (message: string): boolean[] => [isContextOverflow(message), isMalformedToolCall(message)];

it.each([
  "This model's maximum context length is 65536 tokens. However, your messages resulted in 70000 tokens.",
  '{"error":{"code":"context_length_exceeded"}}',
  'request (70000 tokens) exceeds the available context size (65536 tokens), try increasing it',
  'Context size has been exceeded.',
  'Prompt length of 5016 is longer than the maximum model length of 4096',
  'The prompt (total length 25938) is too long to fit into the model (context length 4096).',
  "You passed 126977 input tokens. However, the model's context length is only 131072 tokens",
  'the input length exceeds the context length',
  'the prompt is longer than the context length currently available to the model',
  "input length (9000 tokens) exceeds the model's maximum context length (8192 tokens)",
  'Trying to keep the first 111490 tokens when context the overflows.',
  'Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)',
  'Reached context length of 32000 tokens with model (arch: gpt-oss)',
  'Input length 6491 exceeds context length 1500',
])('takes %j for an overflow', (message) => expect(classify(message)).toEqual([true, false]));

it.each([
  'Failed to parse tool call arguments as JSON: [json.exception.parse_error.101] parse error at line 1, column 27',
  'Failed to parse input at pos 1360: <tool_call>',
  'The model produced output that does not match the expected peg-native format',
  `error parsing tool call: raw='{"input":"x"}]', err=invalid character ']' after top-level value`,
  'failed to parse JSON: unexpected end of JSON input',
  "invalid character ']' after object key:value pair",
  'XML syntax error on line 110: unexpected EOF',
  'element <parameter> closed by </function>',
  'incomplete GLM tool call: empty function name',
  'unexpected tokens remaining in message header: Some("to=functions.bash")',
  'Failed to parse tool call: Unexpected end of content.',
])('takes %j for a malformed tool call', (message) => expect(classify(message)).toEqual([false, true]));

it.each([
  '',
  'Loading model',
  'context deadline exceeded',
  'context canceled',
  'Rate limit reached: too many tokens per minute',
  'CUDA error: out of memory',
  "invalid character '<' looking for beginning of value",
  '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
  'tools param requires --jinja flag',
])('takes %j for neither', (message) => expect(classify(message)).toEqual([false, false]));
