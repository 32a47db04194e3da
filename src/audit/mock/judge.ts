// The scripted judge of `--mock`. It goes by a few telling words, which is enough only for the scripted agent's prose.
import { parseJson } from '../../common/text.js';
import type { Script } from '../../models/scripted.js';
import { INSPECTIONS } from '../inspections/index.js';
import { caseSchema } from '../judges/prompt.js';

const CUES = [...INSPECTIONS.flatMap(({ cues }) => cues ?? []), { question: /thank its reader/, telling: /Thank you/ }];

export const scriptedJudge: Script = ({ messages }) => {
  const { id, question, text } = caseSchema.parse(parseJson(String(messages.at(-1)?.content)));
  const cue = CUES.find((one) => one.question.test(question));
  if (cue === undefined) return { text: 'I have no script for this question.' };
  const answer = cue.telling.test(text) ? 'yes' : 'no';
  return { text: JSON.stringify({ id, answer, reason: 'A scripted judge said so.' }) };
};
