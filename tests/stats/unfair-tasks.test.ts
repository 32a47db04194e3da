import { expect, it } from 'vitest';
import { possiblyUnfairTasks } from '../../src/stats/unfair-tasks.js';

/** Each row is a task, an agent and an outcome, which is null for a trial that never ran. */
function marked(rows) {
  const plan = rows.map(([task, agent, outcome]) => ({ task, agent, model: null, outcome }));
  const agents = [...new Set(rows.map(([, agent]) => agent))].map((name) => ({ name, kind: name }));
  return possiblyUnfairTasks({ run: { plan, agents }, trials: plan.filter(({ outcome }) => outcome !== null) });
}

it.each([
  ['every setup fails', { a: ['rejected', 'rejected'], b: ['timeout'] }, true],
  ['only the reference passes', { a: ['rejected'], b: ['rejected'], reference: ['accepted'] }, true],
  ['one trial passes', { a: ['rejected', 'accepted'], b: ['rejected'] }, false],
  ['there is one setup', { a: ['rejected', 'rejected'], noop: ['rejected'] }, false],
  ['a setup was never judged', { a: ['rejected'], b: ['rejected'], c: ['provider_error'] }, false],
  ['a setup has yet to run', { a: ['rejected'], b: ['rejected'], c: [null] }, false],
])('when %s', (_, outcomes, isMarked) => {
  const rows = Object.entries(outcomes).flatMap(([agent, own]) => [
    ...own.map((outcome) => ['hard', agent, outcome]),
    ['easy', agent, 'accepted'],
  ]);
  expect(marked(rows)).toEqual(isMarked ? ['hard'] : []);
});
