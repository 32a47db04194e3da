// What a page about a run begins with: which setup to choose, how sure that is, and why the others fail.
import { auditPlanOf } from '../audit/read-audit.js';
import type { Bundle } from '../bundle/reader.js';
import { plural } from '../common/text.js';
import { explain } from '../explain/explain.js';
import type { Answer } from '../stats/answer.js';
import { type Setup, setupName, setupOf } from '../stats/setup-name.js';
import type { Summary } from '../stats/summary.js';
import { controlAgentsOf } from '../stats/unfair-tasks.js';
import { describeAnswer } from './answer-wording.js';
import { formatPercent } from './wording.js';

export type Standing = 'best' | 'equal' | 'ahead' | 'not_ruled_out' | 'beaten' | 'not_judged' | 'alone';

export interface Rival {
  name: string;
  standing: Standing;
  /** The leader's rate minus this one's, on the tasks that they share. Null for the leader. */
  lead: { difference: number; tasks: number } | null;
}

export interface Choice {
  verdict: Answer['verdict'];
  headline: string;
  /** The leader's rate minus that of its nearest rival. */
  lead: Rival['lead'];
  sentences: string[];
  /** The leader first, and then the nearest. `reference` and `noop` only check tasks, and are not among them. */
  rivals: Rival[];
}

export interface SetupCause {
  setup: string;
  /** Of the setup's counted trials. */
  share: number;
  text: string;
  /** It may quote one of the run's warnings, which are content. */
  cure: string | null;
  /** A trial's id. */
  example: string;
}

function headlineOf({ verdict, setups: [leader], cheapest, needs, unjudged }: Answer): string {
  if (leader === undefined) return 'Undecided: no trial was judged';
  if (verdict === 'best') return `Use ${setupName(leader)}`;
  if (verdict === 'equal')
    return cheapest?.time ? `Use ${setupName(cheapest.time)}: as good, and the fastest` : 'Use any of the equal setups';
  if (needs) return 'Undecided: too few tasks';
  return unjudged.length > 0 ? 'Undecided: not every setup was judged' : 'Undecided: a model changed during the run';
}

function rivalsOf({ verdict, setups, leads, unjudged }: Answer): (Rival & Setup)[] {
  const rival = (setup: Setup, standing: Standing, lead: Rival['lead'] = null): Rival & Setup => ({
    ...setupOf(setup),
    name: setupName(setup),
    standing,
    lead,
  });
  const open = verdict === 'equal' ? 'equal' : 'not_ruled_out';
  const behind = leads
    .toSorted((a, b) => Number(a.beaten) - Number(b.beaten) || (a.difference ?? 1) - (b.difference ?? 1))
    .map(({ beaten, difference, tasks, ...setup }) =>
      rival(setup, beaten ? 'beaten' : open, difference === null ? null : { difference, tasks }),
    );
  const isAhead = verdict === 'undecided' && (behind[0]?.lead?.difference ?? 0) > 0;
  return [
    ...setups.slice(0, 1).map((leader) => rival(leader, verdict === 'best' ? 'best' : isAhead ? 'ahead' : open)),
    ...behind,
    ...unjudged.map((setup) => rival(setup, 'not_judged')),
  ];
}

export function choiceOf({ run }: Pick<Bundle, 'run'>, { answer, setups }: Pick<Summary, 'answer' | 'setups'>): Choice {
  const controls = controlAgentsOf(run);
  const rivals = rivalsOf(answer)
    .filter(({ agent }) => !controls.has(agent))
    .map(({ name, standing, lead }) => ({ name, standing, lead }));
  if (rivals.length > 1 || answer.setups.length === 0) {
    const [headline, sentences] = [headlineOf(answer), describeAnswer(answer)];
    return { verdict: answer.verdict, headline, lead: rivals[1]?.lead ?? null, sentences, rivals };
  }
  // The answer sets a lone setup against the controls, which is no contest.
  const lone = setups.find((setup) => setupName(setup) === rivals[0]?.name && setup.counted > 0);
  const result = lone && `${formatPercent(lone.acceptance)} accepted, on ${plural(lone.tasks, 'task')}`;
  return {
    verdict: 'undecided',
    headline: lone ? `${setupName(lone)}: ${result}` : 'No agent has a judged trial',
    lead: null,
    sentences: ['It takes two setups to choose one. Add an agent or a model to trialbox.yaml.'],
    rivals: lone ? [{ name: setupName(lone), standing: 'alone', lead: null }] : [],
  };
}

/** By setup, the commonest first. */
export function causesOf(bundle: Bundle): SetupCause[] {
  // A run of the first release would have each failed trial's logs read, which is too slow for a page.
  if (auditPlanOf(bundle.run) || !bundle.trials.some(({ requests, fix }) => requests ?? fix)) return [];
  return explain(bundle).setups.flatMap((setup) =>
    setup.causes.map(({ count, text, cure, trials: [example = ''] }) => ({
      setup: setupName(setup),
      share: count / setup.counted,
      text,
      cure,
      example,
    })),
  );
}
