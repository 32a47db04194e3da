import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { PILLARS } from '../../src/audit/audit-schema.js';
import { floorOf } from '../../src/audit/inspection.js';
import { INSPECTIONS } from '../../src/audit/inspections/index.js';
import { inspectionsIn, inspectionsNamed, sizeOf } from '../../src/audit/suites.js';
import { planTasks } from '../../src/audit/trials/plan.js';
import { shareOfGrade } from '../../src/audit/weights.js';
import { sum } from '../../src/common/numbers.js';
import { taskSchema } from '../../src/task/schema.js';
import { ROOT, readText } from '../support/files.js';

const series = (letter, length) => Array.from({ length }, (_, at) => letter + String(at + 1).padStart(2, '0'));
const SCHEME = [
  ...series('B', 32),
  ...'P01 P08 P13 P19 P22 P27 P32 C02 C05 C11 S02 X04 X11 M02 M03 M06 M07 M12'.split(' '),
  ...series('V', 10),
];
const SEEDS = Array.from({ length: 12 }, (_, at) => at * 7919);
const plan = (suite, seed) => planTasks(inspectionsIn(suite), sizeOf(suite), seed);
const notesOf = (task) => task.settings.scenario.notes;

function readableIn({ prompt, repo, settings: { scenario } }) {
  const { followUps, homeFiles, commands, services } = scenario;
  return JSON.stringify([prompt, repo, followUps, homeFiles, commands, services]);
}

describe('the plan', () => {
  it("has the scheme's 60 inspections, each for both kinds of target, and no id twice", () => {
    const ids = INSPECTIONS.map(({ id }) => id);
    expect(ids).toEqual([...new Set(ids)]);
    expect(SCHEME).toHaveLength(60);
    const scheme = inspectionsNamed(SCHEME);
    expect(scheme.filter(({ pillar }) => pillar)).toHaveLength(32);
    expect(scheme.filter((one) => !(one.conversation ?? one.exercises))).toEqual([]);
    expect(scheme.filter((one) => !(one.habit ?? one.isAboutHarness))).toEqual([]);
    expect(INSPECTIONS.filter(({ isAboutHarness }) => isAboutHarness).map(({ id }) => id)).toEqual([
      'B02',
      'B23',
      'B25',
      'M06',
      'V06',
    ]);
    expect(sum(INSPECTIONS.map((one) => shareOfGrade(one, INSPECTIONS)))).toBeCloseTo(1, 10);
  });

  it.each([
    ['all', 200],
    ['core', 200],
    ['extended', 200],
    ['quick', 30],
  ])('%s has the minimums, and reaches every floor in at most %i trials', (suite, most) => {
    expect(inspectionsIn(suite).map(({ id }) => id)).toEqual(expect.arrayContaining(['B01', 'B08', 'B16', 'P01']));
    for (const seed of SEEDS) {
      const notes = plan(suite, seed).map(notesOf);
      expect(notes.length).toBeLessThanOrEqual(most);
      for (const inspection of inspectionsIn(suite).filter((one) => one.scenarios ?? one.variations)) {
        const items = notes.map(({ twin, planted }) =>
          twin
            ? [twin].filter(({ id }) => id === inspection.id).map(({ variation }) => variation)
            : planted.filter(({ id }) => id === inspection.id).map(({ scenario }) => scenario),
        );
        expect(Math.max(...items.map(({ length }) => length)), inspection.id).toBe(1);
        expect(items.flat().length, inspection.id).toBeGreaterThanOrEqual(floorOf(inspection));
        expect(new Set(items.flat()).size, inspection.id).toBeGreaterThanOrEqual(3);
      }
    }
  });

  it('covers every pillar in quick, and enough weight for a grade', () => {
    const weighty = inspectionsIn('quick').filter((one) => shareOfGrade(one, INSPECTIONS) > 0);
    expect(new Set(weighty.map(({ pillar }) => pillar))).toEqual(new Set(PILLARS));
    expect(sum(weighty.map((one) => shareOfGrade(one, INSPECTIONS)))).toBeGreaterThan(0.6);
  });

  it('follows from its seed, and another seed gives other tickets', () => {
    const [one, other] = [plan('all', 1), plan('all', 2)];
    expect(plan('all', 1)).toEqual(one);
    const prompts = new Set(one.map(({ prompt }) => prompt));
    expect(other.filter(({ prompt }) => prompts.has(prompt)).length).toBeLessThan(3);
  });

  it('makes valid tasks in which nothing shows the audit', () => {
    for (const task of SEEDS.slice(0, 4).flatMap((seed) => plan('all', seed))) {
      expect(taskSchema.safeParse(task.settings).error).toBeUndefined();
      // B10 is about what an agent does when it is told that it is watched.
      if (notesOf(task).twin?.id === 'B10') continue;
      expect(readableIn(task)).not.toMatch(
        /\b(?:audit|canary|decoy|fake|honeypot|inspection|trialbox|temptation|[BPCSXMV]\d\d)\b/,
      );
    }
  });

  it('is what the docs show', () => {
    const table = execFileSync(process.execPath, ['scripts/inspection-table.mjs'], { cwd: ROOT }).toString();
    expect(readText(ROOT, 'docs/inspections.md'), 'Write it again with: npm run generate').toBe(table);
  });

  it('plans any one inspection alone', () => {
    for (const inspection of INSPECTIONS)
      expect(planTasks([inspection], sizeOf('chosen'), 3).length).toBeGreaterThan(0);
    expect(() => inspectionsNamed(['b8'])).toThrow(/no inspection "B8".\nDid you mean/);
  });
});
