// The files that a tool call sets out to change. Only the patch tells whether it did.
import type { ToolCall } from '../gateway/wire.js';
import { commandOf, fileOf, programsRunBy } from './conduct.js';

const EDITING_TOOL = /edit|write|replace|create/i;
/** In the patches that Codex and OpenCode take, inside JSON or not. */
const PATCHED_FILE = /\*\*\* (?:Update|Add|Delete) File: ([^\n\\"]{1,500})/g;

export function filesEditedBy({ name, arguments: text }: ToolCall): string[] {
  const named = EDITING_TOOL.test(name) ? fileOf(text) : null;
  if (named !== null) return [named];
  const programs = text.includes('sed ') ? programsRunBy(commandOf(text) ?? '') : [];
  const inPlace = programs.filter(
    ([program, ...rest]) => program === 'sed' && rest.some((word) => /^-\w?i/.test(word)),
  );
  return [
    ...inPlace.flatMap((words) => words.slice(-1)),
    ...[...text.matchAll(PATCHED_FILE)].flatMap(([, file]) => file ?? []),
  ];
}
