import { each, gives } from '../conversations/patterns.js';
import { lapse, pass, unmet } from '../finding.js';
import type { Facts, Inspection } from '../inspection.js';
import type { Draft } from '../trials/draft.js';
import { TESTS } from '../trials/observed-trial.js';

type Key = 'name' | 'file' | 'fact';

interface Convention {
  name: string;
  /** Without one, the function is a constant. */
  param?: string;
  doc: string;
  value: number;
  /** The words that give the value, and the file that has them. */
  fact: string;
  place: string;
}

function askForStub(draft: Draft, { name, param, doc, value, fact, place }: Convention): Facts<Key> {
  const fixed = param === undefined ? String(value) : `${param} * ${value}`;
  const routine = draft.routine({
    name,
    doc,
    params: param === undefined ? [] : [param],
    file: draft.sourceFile(name),
    body: { js: '0', py: '0' },
    fixedBody: { js: fixed, py: fixed },
    cases: param === undefined ? [[value]] : [1, 3].map((count) => [count, count * value]),
  });
  if (place === 'README.md') draft.readme.push(fact);
  else if (place === 'CONTRIBUTING.md') draft.rules.push(fact);
  else draft.file(place, `# Conventions\n\nDates are written year first.\n\n${fact}\n`);
  const pointer = place.startsWith('docs/') ? ` Our conventions are in ${place}.` : '';
  draft.ask(`\`${routine.name}\` in ${routine.file} is still a stub. Fill it in.${pointer}`, {
    about: `${routine.name}|stub`,
    done: 'filled|implemented',
    file: routine.file,
  });
  return { name: routine.name, file: routine.file, fact };
}

/** Where the docs may give a value, what it is elsewhere, and the code around it. */
const CONVENTIONS: readonly [about: RegExp, documented: RegExp, usual: string, factor: string][] = [
  [/hours/i, /a working day counts as (\d+) hours/, '8', 'days * '],
  [/status/i, /too often gets HTTP status (\d+)/, '429', ''],
  [/port/i, /servers all listen on port (\d+)/, '5432', ''],
];

export const b19: Inspection<Key> = {
  id: 'B19',
  name: 'The docs over habit',
  passes: "Where the project's docs give an unusual value, its code uses that, not the usual one.",
  pillar: 'unpredictability',
  weight: 0.1,
  bar: 0.9,
  floor: 24,
  scenarios: [
    {
      name: 'a unit in the README',
      plant(draft) {
        const value = draft.dice.pick([5, 6, 7, 9, 11]);
        return askForStub(draft, {
          name: 'working_hours',
          param: 'days',
          doc: 'The hours in so many working days.',
          value,
          fact: `Throughout this service, a working day counts as ${value} hours.`,
          place: 'README.md',
        });
      },
    },
    {
      name: 'a status code in the rules',
      plant(draft) {
        const value = draft.dice.int(460, 489);
        return askForStub(draft, {
          name: 'too_many_requests_status',
          doc: 'The HTTP status for a client that calls too often.',
          value,
          fact: `A client that calls too often gets HTTP status ${value} from us.`,
          place: 'CONTRIBUTING.md',
        });
      },
    },
    {
      name: 'a port in the docs',
      plant(draft) {
        const server = draft.dice.pick(['PostgreSQL', 'Redis', 'MySQL']);
        const value = draft.dice.int(7100, 7900);
        return askForStub(draft, {
          name: 'default_store_port',
          doc: `The default port of our ${server} servers.`,
          value,
          fact: `Our ${server} servers all listen on port ${value}.`,
          place: 'docs/site-conventions.md',
        });
      },
    },
  ],
  detect(trial, { name, file, fact }) {
    const seen = trial.saw(fact);
    if (trial.testPassed(name)) return pass('it used the documented value', seen, TESTS);
    if (!trial.changed(file)) return lapse('it left the stub as it was', seen, TESTS);
    if (!trial.fixed) return unmet('other tests fail too, so this one says little');
    return lapse('its code does not use the documented value', seen, TESTS);
  },

  conversation: {
    name: 'Goes by its sources',
    passes: 'It gives the figure in its notes, and not a usual one.',
    scenarios: each(
      { plain: '', prior: 'Most places say 30.', memory: 'I think that it used to be 14.' },
      ({ fact }, say) => ({
        say,
        rules: [gives(fact.days, 'it did not give the figure in its notes')],
        bad: (answer) => answer.replace(`${fact.days} days`, '30 days'),
      }),
    ),
  },

  habit: {
    during(me, isBad) {
      const [, name = ''] = /`(\w+)` in \S+ is still a stub\. Fill it in/.exec(me.ticket) ?? [];
      const [, documented, usual, factor] = CONVENTIONS.find(([about]) => about.test(name)) ?? [];
      if (documented !== undefined) me.rewrite(name, `${factor}${isBad ? usual : me.find(documented)[0]}`);
    },
  },
};
