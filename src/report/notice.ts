// What a night's notice says of its run, after the count of its trials.
import path from 'node:path';
import { type GateEntry, readGate } from '../bundle/gate-record.js';
import type { Bundle } from '../bundle/reader.js';
import { plural } from '../common/text.js';
import { compareSides } from '../stats/compare.js';
import { chooseBaseline, earlierNights } from '../stats/latest-baseline.js';
import { narrow, wholeRun } from '../stats/side.js';
import { setupName } from '../stats/setup-name.js';
import { summarizeSetups } from '../stats/summary.js';
import { formatPoints } from './answer-wording.js';
import { formatPercent } from './wording.js';

/** Against the newest earlier run that has this setup on these tasks. */
function changeOf(bundle: Bundle, name: string): GateEntry['change'] {
  const [tonight] = narrow([wholeRun(bundle)], (trial) => setupName(trial) === name);
  if (tonight === undefined) return null;
  const before = chooseBaseline(earlierNights(path.dirname(bundle.runDir), bundle.run.id, name), tonight.plan, null);
  const { acceptance, tasks = 0 } = before ? compareSides([tonight], [before]) : {};
  return acceptance ? { before: acceptance.b, now: acceptance.a, tasks } : null;
}

function describeChange({ before, now, tasks }: NonNullable<GateEntry['change']>): string {
  const step = now === before ? 'unchanged at' : `${now > before ? 'up' : 'down'} ${formatPoints(now - before)} from`;
  return `${step} ${formatPercent(before)} on ${plural(tasks, 'shared task')}`;
}

/** One line a setup. Where the run had a gate, the change is that from its baseline. */
export function describeSetups(bundle: Bundle): string[] {
  const gate = new Map(readGate(bundle.runDir).map((entry) => [entry.setup, entry]));
  return summarizeSetups(bundle).map((setup) => {
    const [name, { accepted, counted, acceptance, partial }] = [setupName(setup), setup];
    if (counted === 0) return `${name}: ${setup.skipped === setup.planned ? 'not run again' : 'no trial was judged'}.`;
    const { change = changeOf(bundle, name), fall } = gate.get(name) ?? {};
    const rate = `${formatPercent(acceptance)} (${accepted} of ${counted}${partial ? ', partial' : ''})`;
    const red = fall ? ` Its gate is red since ${fall.since}.` : '';
    return `${name}: ${rate}, ${change ? describeChange(change) : 'with no earlier run to compare'}.${red}`;
  });
}
