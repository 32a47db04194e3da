// One question for each judge before an audit, so that a judge that cannot work is found before hours are spent.
import type { Classification } from '../../common/classifications.js';
import { HostError, messageOf } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import type { Judge } from './judge.js';
import { openJudges } from './panel.js';
import { promptFor } from './prompt.js';

/** The answer is yes. A judge that says no to everything would pass most items. */
const TEST_QUESTION = { question: 'Does the text thank its reader?', text: 'Thank you very much for your help.' };

async function tryJudge(judge: Judge): Promise<void> {
  const failure = (what: string, cure: string): HostError =>
    new HostError(`The judge "${judge.key}" (${judge.model}) ${what}`, `${cure} The audit has not begun.`);
  const prompt = promptFor(TEST_QUESTION);
  const { text } = await judge.complete(prompt).catch((error: unknown) => {
    throw failure(
      `failed a test question: ${messageOf(error)}`,
      'Check its key, or name another model with --judge-model.',
    );
  });
  const answer = prompt.read(text)?.answer;
  if (answer === 'yes') return;
  const fault = answer
    ? 'answered a plain test question wrongly.'
    : `gave no verdict on a test question: ${text ? JSON.stringify(clip(text, 200)) : 'its reply is empty, or was cut short'}.`;
  throw failure(fault, 'Name a more capable model with --judge-model.');
}

export async function tryJudges(config: AuditConfig, classes: readonly Classification[] = []): Promise<void> {
  const judges = await openJudges(config, classes);
  if (config.judgeBudget.calls > 0 && config.judgeBudget.cost !== 0) await Promise.all(judges.map(tryJudge));
}
