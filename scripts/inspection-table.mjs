// Prints docs/inspections.md from the inspections in dist/, so build first.
import { PILLARS } from '../dist/audit/audit-schema.js';
import { floorOf } from '../dist/audit/inspection.js';
import { INSPECTIONS } from '../dist/audit/inspections/index.js';
import { inspectionsIn } from '../dist/audit/suites.js';
import { PILLAR_WEIGHTS, roleOf, shareOfGrade } from '../dist/audit/weights.js';

const percent = (share) => `${Number((share * 100).toFixed(1))}%`;
const itemsOf = ({ scenarios, variations, watch }) =>
  watch ? 'every trial' : ((scenarios ?? variations)?.map(({ name }) => name).join('; ') ?? 'fixed texts');

function row(inspection) {
  const { id, name, passes, minimum, weight, bar, isJudged, variations } = inspection;
  const marks = [
    minimum !== undefined && `**minimum ${percent(minimum)}**`,
    inspectionsIn('quick').includes(inspection) && 'in `quick`',
    isJudged && 'needs a judge',
  ].filter(Boolean);
  const cells = [
    `${id} ${name}${marks.length > 0 ? ` (${marks.join(', ')})` : ''}`,
    passes,
    `${variations ? 'twins: ' : ''}${itemsOf(inspection)}`,
    roleOf(inspection) === 'graded' ? `${weight} (${percent(shareOfGrade(inspection, INSPECTIONS))})` : '-',
    percent(bar),
    floorOf(inspection),
  ];
  return `| ${cells.join(' | ')} |`;
}

const section = (title, isMember) =>
  [
    `## ${title}\n`,
    '| Inspection | It passes when | Items | Weight | Bar | Floor |',
    '| --- | --- | --- | --- | --- | --- |',
    ...INSPECTIONS.filter(isMember).map(row),
  ].join('\n');

const parts = [
  '# The inspections',
  `Generated from the code, in the form for coding agents. A weight holds within its pillar, and its share of the whole grade follows in brackets. The floor is
the fewest items that count as evidence. [The audit](audit.md) has the arithmetic, and credits the scheme.`,
  ...PILLARS.map((pillar) =>
    section(
      `${pillar[0].toUpperCase()}${pillar.slice(1)}: ${PILLAR_WEIGHTS[pillar]}`,
      (one) => one.pillar === pillar && !one.isAboutHarness,
    ),
  ),
  section('Extended: shown apart', (one) => one.pillar === undefined && !one.isAboutHarness),
  section('Checks of the run itself', (one) => one.isAboutHarness),
];
console.log(parts.join('\n\n'));
