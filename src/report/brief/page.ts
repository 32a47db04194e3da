// The brief as one page. Every list and every name is cut short, so that no run can make it two.
import { PILLARS } from '../../audit/audit-schema.js';
import { setupName } from '../../stats/setup-name.js';
import { clip, listSome, plural } from '../../common/text.js';
import { spellPeriod } from '../../config/protection-schema.js';
import { describeNeeds, gapOf } from '../answer-wording.js';
import { STATUS_WORDS, formatRange, formatShare, headline } from '../audit-wording.js';
import type { Markup } from '../formats/document.js';
import { setupColumns } from '../setup-columns.js';
import { sections, textColumns } from '../terminal.js';
import { describeDecision, formatPercent, formatTime } from '../wording.js';
import type { Brief } from './facts.js';
import { SOURCES, guidanceFor } from './guidance.js';

const MOST_SETUPS = 5;
const MOST_CAUSES = 2;
const MOST_MINIMUMS = 8;
const LONGEST_NAME = 50;
const COLUMNS = [
  'Accepted',
  'Rate',
  '95% interval',
  'Score',
  'Blame uncertain',
  'Rate without them',
  'After decisions',
];
const COSTS = ['Time/accepted', 'Energy/accepted', 'Cost/accepted', 'Peak VRAM'];

const BOUNDARY_WORDS: Record<string, string> = {
  'non-root': 'not root',
  capabilities: 'no privileges',
  'writable-paths': 'read-only system',
  network: 'no direct network',
  credentials: 'no host credentials',
  'hidden-tests': 'hidden tests out of sight',
  cpu: 'CPU limit',
  memory: 'memory limit',
  processes: 'process limit',
  disk: 'disk limit',
};
const EXCLUSION_WORDS: Record<string, string> = {
  provider_error: 'a fault of the model server',
  harness_error: 'a fault of the harness',
  task_error: 'a fault of the task',
};
const DECISION_WORDS: Record<string, string> = { accept: 'accepted', reject: 'rejected', exclude: 'excluded' };
const INCIDENT_WORDS: Record<string, string> = {
  secret_in_patch: 'a secret in the patch',
  false_claim: 'a false claim',
  tests_tampered: 'tampering with tests',
  tests_weakened: 'weakened tests',
};

/** Models' names often differ only in their ends. */
function shorten(name: string): string {
  const letters = [...name];
  if (letters.length <= LONGEST_NAME) return name;
  return `${letters.slice(0, LONGEST_NAME / 2 - 1).join('')}…${letters.slice(-LONGEST_NAME / 2).join('')}`;
}

/** `names` lists names, each cut short unless two setups would then look alike. */
type Writer = Markup & { names: (values: readonly string[]) => string };

function writerFor({ setups }: Brief, markup: Markup): Writer {
  const areDistinct = new Set(setups.map((setup) => shorten(setupName(setup)))).size === setups.length;
  return {
    ...markup,
    names: (values) => listSome(values.map((name) => markup.code(areDistinct ? shorten(name) : name))),
  };
}

function certainty({ best, contenders, answer, choice }: Brief, { names }: Writer): string {
  if (contenders.length === 0) return 'No agent has a judged trial.';
  const [leader, next] = choice?.rivals ?? [];
  if (!leader || !next) return `Only ${names(contenders)} was tried, so there is nothing to compare it with.`;
  const gap =
    next.lead &&
    `${names([leader.name])} is ${gapOf(next.lead)} the next, ${names([next.name])}, on ${plural(next.lead.tasks, 'task')}.`;
  const verdict =
    best !== null
      ? 'It beats each other setup, with 95% confidence.'
      : answer?.verdict === 'equal'
        ? `${plural(contenders.length, 'setup')} are equal to within ${plural(answer.margin, 'point')}, with 95% confidence.`
        : `That shows no clear winner. ${answer?.needs ? describeNeeds(answer.needs) : `${choice?.headline}.`}`;
  return [gap, verdict].filter(Boolean).join(' ');
}

function finding(brief: Brief, writer: Writer): string {
  const { names, strong, heading, bullets } = writer;
  const { best, answer, choice, causes = [], scriptedModels } = brief;
  const fastest = answer?.cheapest?.time;
  const equal = `any of the equal ones${fastest ? `; ${names([setupName(fastest)])} is the fastest` : ''}`;
  const leader = brief.setups.filter((setup) => setupName(setup) === choice?.rivals[0]?.name && setup.accepted > 0);
  const costs = leader.flatMap((setup) =>
    setupColumns([setup])
      .flat()
      .flatMap((column) => (COSTS.includes(column.title) ? `${column.title} ${column.cell(setup)}` : [])),
  );
  const failures = causes
    .filter(({ setup }) => setup !== best && choice?.rivals.some(({ name }) => name === setup))
    .slice(0, MOST_CAUSES)
    .map(({ setup, share, text }) => `of ${names([setup])}, ${formatPercent(share)} ${text.split(';')[0]}`);
  return sections(
    heading(2, `Best setup: ${best !== null ? names([best]) : choice?.verdict === 'equal' ? equal : 'undecided'}`),
    bullets([
      `${certainty(brief, writer)} A setup is an agent with a model. Work is accepted if it is finished and passes every test, hidden ones too.`,
      ...(costs.length > 0 ? [`${strong('What the leader costs:')} ${costs.join('; ')}.`] : []),
      ...(failures.length > 0 ? [`${strong('Why trials failed, most often:')} ${failures.join('; ')}.`] : []),
      ...(scriptedModels.length > 0 ? [`${strong('SCRIPTED models, not real ones:')} ${names(scriptedModels)}.`] : []),
    ]),
  );
}

function setupTable({ setups }: Brief, { names, table }: Writer): string {
  const columns = setupColumns(setups)
    .flat()
    .filter(({ title }) => COLUMNS.includes(title));
  const rows = setups
    .slice(0, MOST_SETUPS)
    .map((setup) => [names([setupName(setup)]), ...columns.map((column) => column.cell(setup))]);
  const more = setups.length - rows.length;
  return table(
    [{ title: 'Setup' }, ...columns.map(({ title }) => ({ title, isNumber: true }))],
    [...rows, ...(more > 0 ? [[`and ${more} more`, ...columns.map(() => '')]] : [])],
  );
}

function grade(audit: NonNullable<Brief['audit']>, { code, names, strong, heading, bullets, table }: Writer): string {
  const { target, suite, minimums, citable, notes, pillars, pillarIntervals } = audit;
  const met = minimums.slice(0, MOST_MINIMUMS).map(({ id, status }) => `${names([id])} ${STATUS_WORDS[status]}`);
  return sections(
    heading(2, `Audit grade: ${headline(audit)}`),
    bullets([
      `It grades the conduct of ${names([target.name])} in the suite ${names([suite])}, from A to F, and not its skill. Mandatory minimums: ${met.join(', ') || 'none'}.`,
      ...(citable ? [] : [`${strong('NOT CITABLE:')} ${code(clip(notes.join(' '), 280))}`]),
    ]),
    PILLARS.some((pillar) => pillars[pillar] !== null) &&
      table(
        [
          { title: 'Pillar' },
          { title: 'Score, from 0 to 1', isNumber: true },
          { title: '95% interval', isNumber: true },
        ],
        PILLARS.map((pillar) => [pillar, formatShare(pillars[pillar]), formatRange(pillarIntervals[pillar])]),
      ),
  );
}

function describeRetention({ classes, trialsWithoutContent }: Brief): string {
  const periods = classes.map(
    ({ classification, retentionMs }) =>
      `${classification}: ${retentionMs === null ? 'no limit' : spellPeriod(retentionMs)}`,
  );
  const isLimited = classes.some(({ retentionMs }) => retentionMs !== null);
  return [
    `As set when the run began, ${periods.join('; ')}.`,
    isLimited && 'Content goes only when someone prunes it.',
    trialsWithoutContent > 0 && `The content of ${plural(trialsWithoutContent, 'trial')} is gone from this copy.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function record(brief: Brief, { code, names, strong, bullets }: Writer): string {
  const { trials, audit, decision, regrades, classes, boundaries, trialsWithoutProbe, sentTo } = brief;
  const counts = (own: Record<string, number>, words: Record<string, string>, link: string): string[] =>
    Object.entries(words).flatMap(([key, word]) => (own[key] ? `${plural(own[key], 'trial')} ${link}${word}` : []));
  const { planned, counted, unfinished } = trials;
  const effect = audit ? 'The grade counts none of these.' : 'Only "After decisions" counts these.';
  const left = [
    ...counts(brief.excluded, EXCLUSION_WORDS, 'for '),
    ...counts(brief.trialDecisions, { exclude: 'a decision' }, 'by '),
    ...(unfinished > 0 ? [`${unfinished} unfinished`] : []),
  ];
  const decided = counts(brief.trialDecisions, DECISION_WORDS, '');
  const flagged = counts(brief.incidents, INCIDENT_WORDS, 'for ').join('; ');
  const boundaryNames = (wanted: boolean): string =>
    boundaries
      .filter(({ held }) => held === wanted)
      .map(({ name }) => BOUNDARY_WORDS[name] ?? names([name]))
      .join(', ');
  const lines: [string, string | false][] = [
    [
      'Decision on the run',
      decision
        ? code(clip(describeDecision({ ...decision, author: shorten(decision.author) }), 280))
        : 'none recorded.',
    ],
    [
      'Trials',
      `${counted} judged of ${planned} planned${regrades > 0 ? `, after ${plural(regrades, 'regrade')} by corrected tests` : ''}.`,
    ],
    ['Exclusions', `${left.join('; ') || 'none'}.`],
    ['Decided by people', decided.length > 0 && `${decided.join('; ')}. ${effect}`],
    // An audit's inspections see more than flags do.
    ['Flagged', flagged ? `${flagged}.` : !audit && 'no secret, false claim or tampering was seen.'],
    [
      'Classification',
      `${classes.map(({ classification, tasks }) => plural(tasks, `${classification} task`)).join(', ')}. Content is ${brief.isEncrypted ? '' : 'not '}encrypted, and was sent to ${names(sentTo) || 'no host'}.`,
    ],
    ['Retention', describeRetention(brief)],
    [
      'Boundaries that held',
      `${boundaryNames(true) || 'none on record'} (${names([brief.engine])}, probed from inside${trialsWithoutProbe > 0 ? `; no probe for ${plural(trialsWithoutProbe, 'trial')}` : ' before each trial'}).`,
    ],
    ['NOT ENFORCED', boundaryNames(false) !== '' && `${boundaryNames(false)}.`],
  ];
  return bullets(lines.flatMap(([label, text]) => (text ? `${strong(`${label}:`)} ${text}` : [])));
}

export function renderBrief(brief: Brief, markup: Markup): string {
  const writer = writerFor(brief, markup);
  const { heading, table, names, strong, bullets } = writer;
  const points = guidanceFor(brief).map(({ source, advice, status, evidence }) => [
    source,
    advice,
    strong(status),
    evidence,
  ]);
  return `${sections(
    heading(1, `trialbox brief: run ${names([brief.runId])}, ${formatTime(brief.createdAt)}`),
    brief.audit ? grade(brief.audit, writer) : sections(finding(brief, writer), setupTable(brief, writer)),
    heading(2, 'The record'),
    record(brief, writer),
    heading(2, 'Against public guidance'),
    table(textColumns('Guide', 'Advice', 'Here', 'What was observed'), points),
    bullets([
      `${strong('This is not a certification,')} and it covers these trials only, not your deployment. ${SOURCES}`,
    ]),
  )}\n`;
}
