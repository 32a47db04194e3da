// Tasks against setups.
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { groupBy } from '../../../stats/statistics.js';
import { mean } from '../../../common/numbers.js';
import type { RunDocument, TrialRow } from '../../documents.js';
import { count, formatScore, inWords, trialName } from '../format.js';
import { Badge, DecisionBadge, LOOK_OF, SetupName } from '../parts/badges.js';
import { Card, Meter, More, Table } from '../parts/blocks.js';
import { Icon } from '../parts/icon.js';
import { useKept } from '../place.js';
import { runLink, trialLink } from '../route.js';

const FIRST_TASKS = 25;
/** More trials than this in a cell are shown as a bar. */
const MOST_MARKS = 6;
const DECIDED = ['accept', 'reject', 'exclude'] as const;

function Cell({ run, rows }: { run: RunDocument; rows: TrialRow[] }): VNode {
  const [first] = rows;
  if (first === undefined) return <span class="muted">Not planned</span>;
  const tally = (status: string): number => rows.filter((row) => row.status === status).length;
  const scores = rows.flatMap(({ score }) => score ?? []);
  const all = runLink(run.id, 'trials', { task: first.task, setup: first.setup });
  const mark = (row: TrialRow): VNode => {
    const decided = row.decision ? `, decided: ${row.decision.decision}` : '';
    const label = `${trialName(row)}, ${row.setup}: ${inWords(row.outcome ?? row.status)}${decided}`;
    return (
      <a class={`mark ${LOOK_OF[row.status].tone}`} href={trialLink(run.id, row.id)} title={label} aria-label={label}>
        <Icon name={LOOK_OF[row.status].icon} />
      </a>
    );
  };
  return (
    <span class="cell">
      {rows.length <= MOST_MARKS ? (
        rows.map(mark)
      ) : (
        <a class="many" href={all}>
          <Meter
            of={rows.length}
            parts={[
              [tally('accepted'), 'good'],
              [tally('failed'), 'bad'],
              [tally('excluded'), 'warn'],
            ]}
          />
          {tally('accepted')}/{scores.length}
        </a>
      )}
      {scores.length > 0 && (
        <span class="hint" title="Mean score">
          {formatScore(mean(scores))}
        </span>
      )}
      {DECIDED.filter((decision) => rows.some((row) => row.decision?.decision === decision)).map((decision) => (
        <a href={runLink(run.id, 'trials', { task: first.task, setup: first.setup, decision })}>
          <DecisionBadge decision={decision} />
        </a>
      ))}
    </span>
  );
}

export function TaskGrid({ run }: { run: RunDocument }): VNode {
  const [most, setMost] = useKept(`tasks ${run.id}`, FIRST_TASKS);
  const tasks = useMemo(() => [...groupBy(run.trials, ({ task }) => task)], [run]);
  const unchecked = new Set(run.run.tasks.filter(({ checked }) => !checked).map(({ id }) => id));
  return (
    <Card title="Tasks by setup" hint="Each trial as it was measured, and the mean score.">
      <Table columns={['Task', ...run.setups.map(({ name }) => ({ title: <SetupName run={run} name={name} /> }))]}>
        {tasks.slice(0, most).map(([task, rows]) => (
          <tr key={task} class="tight">
            <th scope="row">
              <span class="badges">
                <a href={runLink(run.id, 'trials', { task })} data-row>
                  {task}
                </a>
                {run.unfair.tasks.includes(task) && (
                  <Badge tone="warn" title={run.unfair.meaning}>
                    Possibly unfair
                  </Badge>
                )}
                {rows.some(({ outcome }) => outcome === 'task_error') && (
                  <Badge tone="warn" title="The task itself failed. Its excluded trials give the reason.">
                    Set aside
                  </Badge>
                )}
                {rows.some(({ flags }) => flags?.includes('unstable_tests')) && (
                  <Badge tone="warn" title="Some fail at times whatever the patch. Its trials name them.">
                    Unstable tests
                  </Badge>
                )}
                {unchecked.has(task) && <Badge title="It has no reference fix.">Unchecked</Badge>}
              </span>
            </th>
            {run.setups.map(({ name }) => (
              <td>
                <Cell run={run} rows={rows.filter(({ setup }) => setup === name)} />
              </td>
            ))}
          </tr>
        ))}
      </Table>
      {tasks.length > most && <More onClick={() => setMost(Infinity)}>Show all {count(tasks.length, 'task')}</More>}
      {run.unfair.tasks.length > 0 && <footer class="hint">Possibly unfair: {run.unfair.meaning}</footer>}
    </Card>
  );
}
