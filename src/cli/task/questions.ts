// What `task from-commit` and `task from-repo` ask on a terminal.
import { isCancel, select } from '@clack/prompts';
import type { MakerOptions, SecretsChoice } from '../../authoring/from-commit/from-commit.js';
import { type LikelySecret, describeSecrets } from '../../authoring/from-commit/secrets.js';
import type { Classification } from '../../common/classifications.js';
import { hasTerminal } from '../shared/asking.js';
import { tell } from '../shared/output.js';

/** Ctrl-C, at a question. */
export class Cancelled extends Error {}

async function choose<T extends string>(message: string, hints: Record<T, [label: string, hint?: string]>): Promise<T> {
  const options = Object.entries<[string, string?]>(hints).map(([value, [label, hint]]) => ({ value, label, hint }));
  const answer = await select<string>({ message, options, output: process.stderr });
  if (isCancel(answer)) throw new Cancelled();
  return answer as T;
}

const askClassification = (): Promise<Classification> =>
  choose('Who may see this code?', {
    internal: ['internal', 'only models on this machine, or with clearance'],
    confidential: ['confidential', 'the same, and only where every limit is enforced'],
    public: ['public', 'any model: it is published'],
    synthetic: ['synthetic', 'any model: it is made up'],
  });

function askAboutSecrets(secrets: readonly LikelySecret[], refusal: string): Promise<SecretsChoice> {
  tell(`Likely secrets, which the agent and its model could read:\n${describeSecrets(secrets).replace(/^/gm, '  ')}`);
  return choose('What should become of them?', {
    'leave-out': ['Leave those files out'],
    keep: ['Keep them', 'they are not real, or may be seen'],
    block: [refusal],
  });
}

export interface QuestionFlags {
  allowSecrets?: boolean;
  yes?: boolean;
}

/** With nobody to ask, each question gets its safe answer. `refusal` labels the choice to stop at a secret. */
export function questionsFor(flags: QuestionFlags, refusal: string): Pick<MakerOptions, 'classify' | 'decide'> {
  const asks = !flags.yes && hasTerminal();
  return {
    classify: asks ? askClassification : () => Promise.resolve('internal'),
    decide: (secrets) => {
      if (flags.allowSecrets) return Promise.resolve('keep');
      return asks ? askAboutSecrets(secrets, refusal) : Promise.resolve('block');
    },
  };
}
