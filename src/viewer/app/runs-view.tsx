// All runs, and how each setup has done across them.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { sum } from '../../common/numbers.js';
import { RUNS_ADDRESS } from '../addresses.js';
import type { ListedRun, RunsDocument } from '../documents.js';
import { type Night, Trend } from './charts/trend.js';
import { POLL_MS, useDocument } from './data.js';
import { count, formatCount, formatPercent, formatTime } from './format.js';
import { Badge, DecisionBadge, SetupName, StateBadge, setupColor } from './parts/badges.js';
import { Card, Empty, Meter, More, Notice, Table, numeric } from './parts/blocks.js';
import { Heading, Page, Stale, Waiting } from './parts/page.js';
import { runLink } from './route.js';

const [FIRST_SETUPS, FIRST_RUNS] = [6, 50];

/** Oldest first, by setup. An audit gives no point, and nor does a run that was decided out. */
function nightsOf(runs: readonly ListedRun[]): Map<string, Night[]> {
  const nights = new Map<string, Night[]>();
  for (const run of runs.filter(({ decision, audit }) => decision !== 'exclude' && !audit)) {
    for (const setup of run.setups.filter(({ counted }) => counted > 0))
      nights.set(setup.name, [{ run, setup }, ...(nights.get(setup.name) ?? [])]);
  }
  return nights;
}

/** Each setup once, as its latest run had it, so that it has one colour on the whole page. */
const paletteOf = (runs: readonly ListedRun[]): Pick<ListedRun, 'setups'> => ({
  setups: [...new Map(runs.toReversed().flatMap(({ setups }) => setups.map((setup) => [setup.name, setup]))).values()],
});

function Trends({ runs }: { runs: ListedRun[] }): VNode | null {
  const [most, setMost] = useState(FIRST_SETUPS);
  const all = [...nightsOf(runs)];
  const palette = paletteOf(runs);
  return all.length === 0 ? null : (
    <Card
      title="Acceptance across runs"
      hint="The band is the 95% interval. A hollow point is a run that is not complete, or had other tasks, or another agent or model under that name, than the latest. Audits and excluded runs are left out."
    >
      <div class="trends">
        {all.slice(0, most).map(([name, nights]) => (
          <div key={name}>
            <SetupName run={nights.at(-1)?.run ?? palette} palette={palette} name={name} />
            <p>
              <span class="value">{formatPercent(nights.at(-1)?.setup.acceptance ?? null)}</span>{' '}
              <span class="hint">
                {nights.length > 1 ? `in the latest of ${nights.length} runs` : 'in its only run'}
              </span>
            </p>
            <Trend nights={nights} tint={setupColor(palette, name)} />
          </div>
        ))}
      </div>
      {all.length > most && <More onClick={() => setMost(Infinity)}>Show all {all.length} setups</More>}
    </Card>
  );
}

function RunRow({ run, palette }: { run: ListedRun; palette: Pick<ListedRun, 'setups'> }): VNode {
  const total = (key: 'planned' | 'counted' | 'accepted' | 'excluded'): number =>
    sum(run.setups.map((setup) => setup[key]));
  const [accepted, counted, excluded] = [total('accepted'), total('counted'), total('excluded')];
  const [first] = run.setups;
  return (
    <tr>
      <th scope="row">
        <a href={runLink(run.id)} data-row>
          {formatTime(run.createdAt)}
        </a>
        <div class="id">{run.id}</div>
      </th>
      <td>
        <span class="badges">
          <StateBadge state={run.state} />
          {run.audit && <Badge tone="info">{run.audit.grade ? `Audit: ${run.audit.grade}` : 'Audit'}</Badge>}
          {run.encrypted && <Badge icon="lock">Encrypted</Badge>}
          {run.decision && <DecisionBadge decision={run.decision} />}
        </span>
      </td>
      {run.audit ? (
        <td colSpan={2} class="muted">
          {run.audit.grade
            ? 'Graded on its scorecard'
            : run.state === 'complete'
              ? 'No grade: see its scorecard'
              : 'No grade yet'}
        </td>
      ) : (
        <>
          <td class="number">
            {formatCount(accepted)} <span class="muted">of {formatCount(counted)}</span>
          </td>
          <td class="bar">
            <Meter
              of={total('planned')}
              parts={[
                [accepted, 'good'],
                [counted - accepted, 'bad'],
                [excluded, 'warn'],
              ]}
            />
          </td>
        </>
      )}
      <td class="number">{excluded ? formatCount(excluded) : <span class="muted">0</span>}</td>
      <td>
        {first && <SetupName run={run} palette={palette} name={first.name} />}
        {run.setups.length > 1 && <span class="muted"> and {run.setups.length - 1} more</span>}
      </td>
    </tr>
  );
}

function RunList({ runs, unreadable }: RunsDocument): VNode {
  const [most, setMost] = useState(FIRST_RUNS);
  const palette = paletteOf(runs);
  return (
    <>
      <Heading title="Runs">{runs.length > 1 && `${count(runs.length, 'run')}, newest first`}</Heading>
      {unreadable.map(({ id, problem }) => (
        <Notice tone="warn">
          <strong>{id} cannot be opened.</strong> {problem}
        </Notice>
      ))}
      <Trends runs={runs} />
      <section class="card">
        {runs.length === 0 ? (
          <Empty title="No runs yet">
            Start one with <code>trialbox demo</code> or <code>trialbox run</code>, and it will show up here.
          </Empty>
        ) : (
          <Table
            columns={[
              'Started',
              'State',
              numeric('Accepted'),
              'Trials',
              numeric('Excluded'),
              'Setups, highest rate first',
            ]}
          >
            {runs.slice(0, most).map((run) => (
              <RunRow key={run.id} run={run} palette={palette} />
            ))}
          </Table>
        )}
        {runs.length > most && <More onClick={() => setMost(Infinity)}>Show all {count(runs.length, 'run')}</More>}
      </section>
    </>
  );
}

export function RunsView(): VNode {
  const loading = useDocument<RunsDocument>(RUNS_ADDRESS, { every: () => 2 * POLL_MS });
  return (
    <Page>
      {loading.value && <Stale {...loading} />}
      {loading.value ? <RunList {...loading.value} /> : <Waiting {...loading} />}
    </Page>
  );
}
