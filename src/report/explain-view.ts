import { didNotFit } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import { listSome, plural } from '../common/text.js';
import { formatDuration } from '../common/units.js';
import type { Difference, ExplainedSetup, Explanation } from '../explain/explain.js';
import { setupName } from '../stats/setup-name.js';
import { scriptedModelsOf } from './conditions.js';
import { type Screen, hang, numberColumns, oneLine, sections, table } from './terminal.js';
import { describeGpus, formatPercent } from './wording.js';

function causes(setup: ExplainedSetup, { trials }: Bundle, screen: Screen): string {
  const { counted, accepted, excluded } = setup;
  const { bold, dim, green } = screen.colors;
  const why = trials.some((trial) => trial.model === setup.model && didNotFit(trial))
    ? ', since its model did not fit'
    : '';
  const tally = counted + excluded === 0 ? 'has no trial in this run' : `${accepted} of ${counted} accepted`;
  const heading = `${bold(oneLine(setupName(setup)))}  ${tally}${excluded > 0 ? `; ${excluded} excluded${why}` : ''}`;
  const lines = setup.causes.flatMap(({ code, count, trials: ids, text, cure }) => [
    hang(`  ${formatPercent(count / counted).padStart(4)} `, `${oneLine(text)} ${dim(`(${code})`)}`, screen),
    ...(cure === null ? [] : [green(hang('       ', oneLine(cure), screen))]),
    dim(hang('       ', listSome(ids, 1), screen)),
  ]);
  return [heading, ...lines].join('\n');
}

function difference({ a, b, tasks, causes: gaps, onlyA, onlyB }: Difference, screen: Screen): string {
  const [nameA, nameB] = [oneLine(setupName(a)), oneLine(setupName(b))];
  const heading = screen.colors.bold(
    hang('', `A is ${nameA} and B is ${nameB}, on ${plural(tasks, 'shared task')}`, screen),
  );
  const rows = gaps
    .map((gap) => [gap.code, formatPercent(gap.a), formatPercent(gap.b)])
    .filter(([, ofA, ofB]) => ofA !== ofB);
  const only = (side: string, solved: string[]): string[] =>
    solved.length > 0 ? [hang(`Only ${side} solves  `, oneLine(listSome(solved, 10)), screen)] : [];
  const same = tasks > 0 ? 'They fail as often, and for the same causes.' : 'There is nothing to compare.';
  return [
    heading,
    rows.length > 0 ? table([{ title: 'Cause' }, ...numberColumns('A', 'B')], rows, screen) : same,
    ...only('A', onlyA),
    ...only('B', onlyB),
  ].join('\n');
}

function gpuTime({ setups }: Explanation, { run }: Bundle, screen: Screen): string {
  const timed = setups.flatMap((setup) =>
    setup.gpuTime ? [{ name: oneLine(setupName(setup)), ...setup.gpuTime }] : [],
  );
  if (timed.length === 0) return '';
  const rows = timed.map(({ name, modelMs, readingMs, generatingMs, idleMs, cachedShare }) => [
    name,
    formatDuration(modelMs + idleMs),
    ...[readingMs, generatingMs, idleMs].map((ms) => formatPercent(ms === null ? null : ms / (modelMs + idleMs))),
    formatPercent(cachedShare),
  ]);
  const notes = timed.flatMap(({ name, breaksPrefix, prefixBreakShare, gain }) => [
    breaksPrefix &&
      `${name} breaks its own prefix: ${formatPercent(prefixBreakShare)} of its turns changed earlier messages or tools, so the server read them again.`,
    gain !== null &&
      `${name} would finish about ${gain.speedup.toFixed(1)} times as many trials an hour with ${gain.concurrency} agents at work. ` +
        `Set "concurrency: auto"${gain.fitsHost ? '' : ', and lower sandbox.cpus or sandbox.memory so that this host has room for two'}.`,
  ]);
  const overlap =
    (run.config.concurrency ?? 1) !== 1 && "With several agents at work, one's idle time may have gone to another.";
  return [
    screen.colors.bold(
      run.gpus.length > 0
        ? `Where the time of ${oneLine(describeGpus(run))} went`
        : "Where the model server's time went",
    ),
    table([{ title: 'Setup' }, ...numberColumns('Time', 'Reading', 'Generating', 'Idle', 'Cached')], rows, screen),
    ...[...notes, overlap].flatMap((note) => (note ? hang('', note, screen) : [])),
  ].join('\n');
}

export function renderExplanation(explanation: Explanation, bundle: Bundle, screen: Screen): string {
  const scripted = scriptedModelsOf(bundle);
  return sections(
    screen.colors.bold(`Run ${oneLine(explanation.runId)}`),
    scripted.length > 0 && hang('SCRIPTED models, not real ones: ', oneLine(listSome(scripted, 10)), screen),
    ...explanation.setups.map((setup) => causes(setup, bundle, screen)),
    explanation.difference && difference(explanation.difference, screen),
    gpuTime(explanation, bundle, screen),
  );
}
