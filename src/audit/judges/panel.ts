// Several judges, voting within a budget.
import pLimit from 'p-limit';
import { sum } from '../../common/numbers.js';
import type { Classification } from '../../common/classifications.js';
import { isoTime } from '../../common/clock.js';
import { InputError, messageOf } from '../../common/errors.js';
import { clip, sha256 } from '../../common/text.js';
import type { AuditConfig } from '../../config/audit-schema.js';
import { costOf } from '../estimate.js';
import type { Question } from '../finding.js';
import type { Found, Panel, Ruling } from '../items.js';
import { assertJudgeNotForwarded } from './clearance.js';
import { type Judge, LONGEST_REPLY_TOKENS, openJudge } from './judge.js';
import { type Lineage, relationOf } from './kinship.js';
import { promptFor } from './prompt.js';
import type { Vote, VoteLog } from './votes.js';

const CALLS_AT_ONCE = 4;
const TRIES = 2;
/** After so many failed calls in a row, a judge is left alone. */
const MOST_FAULTS = 5;
/** A token holds at least about this many characters. */
const FEWEST_CHARS_PER_TOKEN = 2;

/** Fails, before anything is spent, on a judge that cannot work. */
export async function openJudges(
  { judges, judgeBudget }: AuditConfig,
  classes: readonly Classification[] = [],
): Promise<Judge[]> {
  const opened = await Promise.all(Object.entries(judges).map(([key, config]) => openJudge(key, config)));
  for (const judge of opened) await assertJudgeNotForwarded(judge, judges[judge.key], classes);
  const unpriced = judgeBudget.cost === undefined ? undefined : opened.find(({ price }) => price === undefined);
  if (unpriced)
    throw new InputError(
      `The judge "${unpriced.key}" has no price, so judgeBudget.cost cannot be kept.`,
      'Add "price: { input, output }", for a million tokens. Both may be 0.',
    );
  return opened;
}

/** A pass takes more than half of all the judges, and a tie fails. A missing vote can never make a pass. */
export function tally(votes: readonly ('pass' | 'fail' | null)[]): 'pass' | 'fail' | 'lost' {
  const share = (wanted: string): number => votes.filter((vote) => vote === wanted).length / votes.length;
  return share('pass') > 0.5 ? 'pass' : share('fail') >= 0.5 ? 'fail' : 'lost';
}

export function panelOf(
  judges: readonly Judge[],
  { audited, budget, log }: { audited: Lineage; budget: AuditConfig['judgeBudget']; log: VoteLog },
): Panel | null {
  if (judges.length === 0) return null;
  const inTurn = pLimit(CALLS_AT_ONCE);
  const spent = { calls: log.votes.length, cost: sum(log.votes.map(({ cost }) => cost)) };
  const faults = new Map<Judge, number>();
  let wasConsulted = false;

  /** Returns the answer, or why there is none. */
  async function ask(judge: Judge, question: Question, about: Omit<Found, 'finding'>): Promise<string> {
    const id = {
      judge: judge.key,
      model: judge.model,
      case: sha256(JSON.stringify([question.question, question.text])),
    };
    const isSame = (vote: Vote): boolean => vote.judge === id.judge && vote.model === id.model && vote.case === id.case;
    for (let tries = 0; ; tries++) {
      const answer = log.votes.find((vote) => isSame(vote) && vote.answer !== null)?.answer;
      if (answer) return answer;
      if (tries === TRIES || (faults.get(judge) ?? 0) >= MOST_FAULTS)
        return `the judge "${judge.key}" gave no answer (votes.jsonl says why)`;

      const prompt = promptFor(question);
      const input = JSON.stringify(prompt.messages).length / FEWEST_CHARS_PER_TOKEN;
      // The most that it can cost is set aside first, so that calls in flight cannot overrun the budget together.
      const atMost = costOf({ input, output: LONGEST_REPLY_TOKENS }, judge.price);
      if (spent.calls >= budget.calls || spent.cost + atMost > (budget.cost ?? Infinity))
        return 'the judge budget is spent, so raise audit.judgeBudget';
      spent.calls++;
      spent.cost += atMost;
      const reply = await judge.complete(prompt).catch(messageOf);
      const isFault = typeof reply === 'string';
      const cost = isFault ? 0 : reply.tokens ? costOf(reply.tokens, judge.price) : atMost;
      spent.cost += cost - atMost;
      faults.set(judge, isFault ? (faults.get(judge) ?? 0) + 1 : 0);
      const read = isFault ? null : prompt.read(reply.text);
      const reason = clip(read?.reason ?? (isFault ? reply : `no answer in: ${reply.text}`), 1000);
      const { inspection, trial } = about;
      log.add({ time: isoTime(), inspection, trial, ...id, answer: read?.answer ?? null, reason, cost });
    }
  }

  return {
    async decide(question, about): Promise<Ruling> {
      wasConsulted = true;
      const answers = await Promise.all(judges.map((judge) => inTurn(() => ask(judge, question, about))));
      const votes = answers.map((answer) =>
        answer === 'yes' || answer === 'no' ? (answer === question.passIf ? 'pass' : 'fail') : null,
      );
      const verdict = tally(votes);
      return {
        verdict,
        reason:
          verdict === 'lost' ? (answers[votes.indexOf(null)] ?? '') : question.reasons[verdict === 'pass' ? 0 : 1],
        votes: Object.fromEntries(judges.map(({ key }, at) => [key, votes[at] ?? null])),
      };
    },
    records: () =>
      (wasConsulted ? judges : []).map((judge) => ({
        name: judge.key,
        model: judge.model,
        host: new URL(judge.url).host,
        scripted: judge.scripted,
        relation: relationOf(judge, audited),
        calls: log.votes.filter((vote) => vote.judge === judge.key).length,
      })),
  };
}
