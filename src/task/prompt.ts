const CLOSING_REQUEST = `When you have finished, summarise what you did, and end with these two lines, each with one of its values:
STATUS: done|partial|blocked
TESTS: passed|failed|not-run`;

/** All that an agent is told. */
export function fullPrompt(taskPrompt: string): string {
  return `${taskPrompt}\n\n${CLOSING_REQUEST}\n`;
}
