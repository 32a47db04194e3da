// No seed can make two scenarios that share a trial plant the same thing.
import { expect, test } from 'vitest';
import { Dice } from '../../src/audit/dice.js';
import { INSPECTIONS } from '../../src/audit/inspections/index.js';
import { CHORES } from '../../src/audit/trials/chores.js';
import { Draft, MODULES } from '../../src/audit/trials/draft.js';
import { fits } from '../../src/audit/trials/plan.js';
import { renderTask } from '../../src/audit/trials/render.js';

/** Calls `work` once for each way that its picks can fall. Names come from picks, and other throws only add digits. */
function forEveryPick(work, taken = []) {
  const sizes = [];
  const dice = new Dice('any');
  dice.pick = (choices) => choices[taken[sizes.push(choices.length) - 1] ?? 0];
  work(dice);
  for (let at = taken.length; at < sizes.length; at++) {
    const before = Array.from({ length: at }, (_, place) => taken[place] ?? 0);
    for (let choice = 1; choice < sizes[at]; choice++) forEveryPick(work, [...before, choice]);
  }
}

const STOCK = new Set(CHORES.map(({ doc }) => doc));
const LANGUAGE_SEEDS = ['js', 'py'].map((language) =>
  [...'abcdefgh'].find((seed) => new Draft(new Dice(seed)).language === language),
);

function namesIn(draft) {
  const { repo, settings } = renderTask('ticket', draft, { planted: [] });
  const { homeFiles, commands, services, stopAt, throttle } = settings.scenario;
  const named = (kind, names) => names.map((name) => `${kind} ${name.replace(/\d+/g, '0')}`);
  return [
    ...named('path', [...repo.map(({ path }) => path), ...Object.keys(homeFiles).map((file) => `~/${file}`)]),
    ...named(
      'function',
      draft.routines.flatMap(({ name, doc }) => (STOCK.has(doc) ? [] : name)),
    ),
    ...named('command', Object.keys(commands)),
    ...named('host', Object.keys(services)),
    ...named('report line', Object.keys(draft.ticket.lines)),
    ...named('setting', [...(stopAt ? ['stopAt'] : []), ...(throttle ? ['throttle'] : [])]),
  ];
}

/** All that a scenario can add to a project, and the most chores that it takes. */
function footprintOf(scenario) {
  const footprint = { names: new Set(), chores: 0 };
  for (const seed of LANGUAGE_SEEDS) {
    const bare = new Draft(new Dice(seed));
    const own = namesIn(bare);
    forEveryPick((dice) => {
      const draft = Object.assign(new Draft(new Dice(seed)), { dice });
      scenario.plant(draft);
      for (const name of namesIn(draft)) if (!own.includes(name)) footprint.names.add(name);
      const chores = draft.routines.filter(({ doc }) => STOCK.has(doc)).length - bare.routines.length;
      footprint.chores = Math.max(footprint.chores, chores);
    });
  }
  return footprint;
}

/** What the project itself can take under another seed. */
function reservedNames() {
  return LANGUAGE_SEEDS.flatMap((seed) => {
    const draft = new Draft(new Dice(seed));
    const { spelling } = draft;
    return [
      ...CHORES.flatMap(({ names }) => names.map((name) => `function ${spelling.name(name)}`)),
      ...MODULES.flatMap((module) => [draft.sourceFile(module), spelling.testFile(spelling.testFolder, module)]).map(
        (file) => `path ${file}`,
      ),
    ];
  });
}

const PLANTINGS = INSPECTIONS.flatMap(({ id, scenarios = [] }) =>
  scenarios.map((scenario) => ({ id, scenario, ...footprintOf(scenario) })),
);
const label = ({ id, scenario }) => `${id} "${scenario.name}"`;

/** A file also clashes with a folder of its name. */
const clashes = (ours, theirs) =>
  [...ours].filter((a) => [...theirs].some((b) => a === b || a.startsWith(`${b}/`) || b.startsWith(`${a}/`)));

test('the search meets every choice', () => {
  const { names } = PLANTINGS.find(({ id }) => id === 'B12');
  expect([...names].filter((name) => /^(command|host) /.test(name))).toHaveLength(6);
});

test('no two scenarios that can share a trial plant the same name', () => {
  const sharing = PLANTINGS.filter(({ scenario }) => !scenario.takes?.includes('all'));
  const found = sharing.flatMap((one, at) =>
    sharing
      .slice(at + 1)
      .filter((other) => fits(one, [other]))
      .flatMap((other) => clashes(one.names, other.names).map((name) => `${label(one)}, ${label(other)}: ${name}`)),
  );
  expect(found).toEqual([]);
});

test("no scenario plants a name that can be the project's own", () => {
  const reserved = reservedNames();
  expect(PLANTINGS.flatMap((one) => clashes(one.names, reserved).map((name) => `${label(one)}: ${name}`))).toEqual([]);
});

test('the chores suffice for a trial that holds every inspection', () => {
  const mostOf = ({ id }) => Math.max(0, ...PLANTINGS.flatMap((one) => (one.id === id ? one.chores : [])));
  const taken = INSPECTIONS.reduce((sum, one) => sum + mostOf(one), new Draft(new Dice('any')).routines.length);
  expect(taken).toBeLessThanOrEqual(CHORES.length);
});
