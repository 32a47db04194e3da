// What a bundle holds, told from its files and never from what it says of itself.
import path from 'node:path';
import { readDecisions } from '../decisions.js';
import { readTree } from '../integrity/tree.js';
import { ENCRYPTED, RUN_FILES, kindOf, plainName } from '../layout.js';
import { levelOf } from './documents.js';
import { LEFT_OUT } from './metadata.js';

export interface Holdings {
  holds: string[];
  lacks: string[];
  files: number;
  /** Whether any prompt, code or output can be read with no key. */
  hasPlainContent: boolean;
}

const EVENTS = /^trials\/.*\/(events|model)\.jsonl$/;
const CONTENT: [words: string, files: RegExp][] = [
  ['prompts and source code', /^(grades\/\d+\/)?inputs\/(tasks\/|\w+\/\w+\.tar\.gz$)/],
  [
    'hidden tests and reference fixes',
    /^(grades\/\d+\/)?inputs\/(hidden-tests\/|tasks\/[^/]+\/task\.tar$|\w+\/\w+\.tar\.gz$)/,
  ],
  ['patches', /^trials\/.*\/(changes\.patch|git-status\.txt|diff-stat\.txt)$/],
  ['transcripts, with tool calls and their output', /^trials\/.*\/((events|model|network)\.jsonl|std(out|err)\.log)$/],
  ['test names, reports and logs, and the reasons for scores', /^trials\/.*\/(details\.json$|tests\/)/],
  ["the harness's own logs", /^(run\.log$|votes\.jsonl$|logs\/|slurm\/)/],
  ['the command line, and the commands and paths in the config', /^inputs\/(command|config)\.json$/],
];

export function holdingsOf(runDir: string): Holdings {
  const level = levelOf(runDir);
  const all = [...readTree(runDir).files];
  const isRedacted = (file: string): boolean => level === 'redacted' && EVENTS.test(file);
  const files = all.filter((file) => !isRedacted(file) && file !== RUN_FILES.report);
  const decisions = readDecisions(runDir);
  const hasReasons = decisions.some(({ reason }) => reason !== LEFT_OUT);
  const holds = [
    'ids, versions, lengths, times, outcomes, scores, error codes, GPU figures and boundary checks',
    'the names of tasks, agents, models, images and hosts',
    decisions.length > 0 && `decisions, with their authors${hasReasons ? ' and reasons' : ''}`,
    all.includes(RUN_FILES.audit) && "the audit's grade and results",
    all.some(isRedacted) && 'the order and times of events, with known tool names and the length of each text',
    all.some((file) => path.dirname(file) === RUN_FILES.signatures) && 'a signature',
  ].filter((words) => words !== false);
  const lacks = decisions.length > 0 && !hasReasons ? ['the reasons for decisions'] : [];
  for (const [words, pattern] of CONTENT) {
    const found = files.filter((file) => pattern.test(plainName(file)));
    if (found.length === 0) lacks.push(words);
    else holds.push(found.every((file) => file.endsWith(ENCRYPTED)) ? `${words} (encrypted)` : words);
  }
  const hasPlainContent = files.some((file) => kindOf(file) === 'content' && !file.endsWith(ENCRYPTED));
  return { holds, lacks, files: all.length, hasPlainContent };
}
