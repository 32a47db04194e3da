// votes.jsonl: every call to a judge. A vote that is there is never paid for again.
import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { parseLines, readBundleText } from '../../bundle/documents.js';
import { RUN_FILES } from '../../bundle/layout.js';
import { isImported } from '../../bundle/sharing/documents.js';

export const voteSchema = z.object({
  time: z.iso.datetime(),
  inspection: z.string(),
  trial: z.string().nullable(),
  judge: z.string(),
  model: z.string(),
  /** A digest of the question and the text. */
  case: z.string(),
  /** Null if the call failed, or the reply was no answer. */
  answer: z.enum(['yes', 'no']).nullable(),
  reason: z.string(),
  cost: z.number(),
});
export type Vote = z.output<typeof voteSchema>;

export interface VoteLog {
  readonly votes: readonly Vote[];
  add(vote: Vote): void;
}

/** A judge's reason may quote the agent, and an appended file cannot be encrypted, so `withReasons` can leave it out. */
export function openVoteLog(runDir: string, withReasons: boolean): VoteLog {
  const file = path.join(runDir, RUN_FILES.votes);
  const text = readBundleText(file) ?? '';
  // A stranger's votes must not stand in for this user's judges.
  const votes: Vote[] = isImported(runDir) ? [] : parseLines(text, voteSchema);
  let gap = text === '' || text.endsWith('\n') ? '' : '\n';
  return {
    votes,
    add(vote) {
      votes.push(vote);
      appendFileSync(file, `${gap}${JSON.stringify(withReasons ? vote : { ...vote, reason: '' })}\n`, { mode: 0o600 });
      gap = '';
    },
  };
}
