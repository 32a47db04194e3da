// Which tests reach which blocks of code, from one run with a probe in each.
import { gunzipSync } from 'node:zlib';
import { z } from 'zod';
import { MiB } from '../../common/units.js';
import { PROBE_LOG } from '../../ecosystems/grammar.js';
import { PORTABLE_NODE } from '../../sandbox/runtime.js';
import { shellLine } from '../../common/shell.js';
import type { Outline, TestCode } from '../syntax/outline.js';
import { type Span, type Splice, lineStart, spliced } from '../syntax/splices.js';
import { Dropped } from './dropped.js';
import { FIRST_RUN_MS, type Lab } from './lab.js';

const LARGEST_LOG = 256 * MiB;
/** A report is text, and has a limit that a large suite's log would pass. */
const PACK = `fs.writeFileSync(process.env.TRIALBOX_REPORT, zlib.gzipSync(fs.readFileSync("${PROBE_LOG}")).toString("base64"))`;

/** The tests that reach each block. Null stands for code that ran before any test, as a module loaded. */
export type Coverage = ReadonlyMap<Span, ReadonlySet<TestCode | null>>;

function withProbes(outline: Outline, helper: string, numbers: ReadonlyMap<Span | TestCode, number>): string | null {
  const { text, grammar, top } = outline;
  const before = (start: number, statement: string): Splice => {
    const margin = text.slice(lineStart(text, start), start);
    return { start, end: start, text: statement + (margin.trim() === '' ? `\n${margin}` : '; ') };
  };
  const splices = [
    ...outline.blocks.flatMap((block) => {
      const number = numbers.get(block);
      return number === undefined ? [] : before(block.start, grammar.probes.hit(number, helper));
    }),
    ...outline.tests.flatMap((test) => {
      const number = numbers.get(test);
      return number === undefined || test.opening === null
        ? []
        : before(test.opening, grammar.probes.mark(number, helper));
    }),
  ];
  if (splices.length === 0) return null;
  const { head, tail } = grammar.probes.define(helper);
  // A byte order mark is allowed only at the very start.
  return `${spliced(text, [...splices, { start: top, end: top, text: `\n${head}\n` }])}\n${tail}\n`.replace(
    '\ufeff',
    '',
  );
}

export async function measureCoverage(lab: Lab, command: string, sources: readonly Outline[]): Promise<Coverage> {
  const { tests } = lab.index;
  const blocks = sources.flatMap((source) => source.blocks);
  const numbers = new Map<Span | TestCode, number>(
    [blocks, tests].flatMap((all) => all.map((one, at) => [one, at] as const)),
  );
  const packed = await lab.once(`coverage ${blocks.length} ${tests.length} ${command}`, z.string(), async () => {
    const probed = [...lab.outlines.values()].flatMap((outline, at) => {
      const text = withProbes(outline, `probe${at}x`, numbers);
      return text === null ? [] : [[outline.path, text] as const];
    });
    const variables = [...new Set(sources.flatMap(({ grammar }) => grammar.probes.env ?? []))];
    const script = [
      ...variables.map((some) => `export ${some}`),
      `(${command}\n)`,
      `tail -n 40 "$TRIALBOX_REPORT"; rm -f "$TRIALBOX_REPORT"`,
      shellLine([...PORTABLE_NODE, '-e', PACK]),
    ];
    const { report, log } = await lab.run(script.join('\n'), await lab.edit(new Map(probed)), FIRST_RUN_MS);
    if (report === null) throw new Dropped('its tests do not run with probes in the code', log.toString().slice(-2000));
    return report;
  });
  const coverage = new Map<Span, Set<TestCode | null>>();
  const log = gunzipSync(Buffer.from(packed, 'base64'), { maxOutputLength: LARGEST_LOG }).toString();
  for (const [, test = '', number = ''] of log.matchAll(/^(\d*) (\d+)$/gm)) {
    const block = blocks[Number(number)];
    if (block)
      coverage.set(block, (coverage.get(block) ?? new Set()).add(test === '' ? null : (tests[Number(test)] ?? null)));
  }
  return coverage;
}
