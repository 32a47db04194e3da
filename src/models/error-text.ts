// Servers share no error codes for these failures, so their words are all there is to go by.

const CONTEXT_OVERFLOW: readonly RegExp[] = [
  // OpenAI, and the servers that copy it
  /context_length_exceeded|maximum context length is|exceeds the context window/i,
  // Anthropic
  /prompt is too long: \d+ tokens|input length and `?max_tokens`? exceed context limit/i,
  // llama.cpp, and LM Studio and Ollama where they run it
  /exceed_context_size_error|exceeds the available context size|context size has been exceeded/i,
  /larger than the max context size/i,
  // vLLM
  /longer than the (maximum model|model's context) length|too long to fit into the model/i,
  /model's context length is only|exceeds (the )?model's maximum context length/i,
  // Ollama
  /(input|prompt)( length)?( \d+)? exceeds (the |maximum )*context length|prompt too long; exceeded/i,
  /prompt is longer than the context length/i,
  // LM Studio
  /trying to keep the first \d+ tokens|tokens to keep from the initial prompt is greater/i,
  /cannot truncate prompt with n_keep|reached context length of \d+/i,
];

const MALFORMED_TOOL_CALL: readonly RegExp[] = [
  /(failed to parse|error parsing|failed to generate an?|incomplete)( \w+){0,2} tool[ _]call/i,
  /tool[ _]call parsing failed|invalid tool call: /i,
  // llama.cpp
  /failed to parse input at pos \d+|output that does not match the expected \S+ format/i,
  /invalid diff: now finding less tool calls/i,
  // Ollama passes on the bare error of Go's JSON or XML parser.
  /failed to parse (JSON|XML): |XML syntax error on line \d+|element <[^<>]{1,80}> closed by <\//,
  /empty function name|mismatched arg_key and arg_value counts/,
  /invalid character '.{1,8}' (after|in string|in literal|in numeric literal|looking for beginning of object key)/,
  // Only as the whole message. After other words, the same errors tell of a runner that died in the middle of a line.
  /(^|"(message|error)": ?"|^HTTP 500: )(unexpected end of JSON input|invalid format|no tool calls? found)("|\n?$)/,
  /tool '.{1,200}' not found|expected 'call:' prefix|expected '\{' in tool call|failed to produce valid JSON arguments/,
  /failed to parse function call|invalid function call format|empty \w+ tool call name/,
  /cannot unmarshal \w+ into Go (value of type api\.|struct field )ToolCallFunction/,
  // vLLM with gpt-oss
  /unexpected tokens remaining in message header|unexpected token \d+ while expecting start token/i,
];

/** Whether a server's error says that the conversation no longer fits its context. */
export function isContextOverflow(message: string): boolean {
  return CONTEXT_OVERFLOW.some((pattern) => pattern.test(message));
}

/** Whether a server's error says that it could not parse a tool call that the model wrote. */
export function isMalformedToolCall(message: string): boolean {
  return MALFORMED_TOOL_CALL.some((pattern) => pattern.test(message));
}

/** llama.cpp's words for a full cache, which its slots may share. A prompt that is too long by itself gets others. */
export function isCacheFull(message: string): boolean {
  return /context size has been exceeded/i.test(message);
}

/** Whether a refusal says that this one request is more than the account may ever send, however long it waits. */
export function isTooLargeForAccount(message: string): boolean {
  return /request too large|tokens must be reduced|reduce your message size|fewer max_tokens/i.test(message);
}

/** Whether an error speaks of the server's own state, and so not of anything that the model wrote. */
export function isAboutServerState(message: string): boolean {
  return /runner|server (status|busy|error)|running the model|llm |memory|cuda|rocm|vulkan|ggml|load|EOF|connect|timed? ?out|deadline|cancel|internal|unavailable/i.test(
    message,
  );
}
