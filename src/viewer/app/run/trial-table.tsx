// A run's trials with filters, which live in the address: all of them, or the register of those that need a look.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { reasonsAddress } from '../../addresses.js';
import type { ReasonsDocument, RunDocument, TrialRow } from '../../documents.js';
import { useDocument } from '../data.js';
import { count, formatCount, formatScore, formatSpan, inWords } from '../format.js';
import { DecisionBadge, OutcomeBadge, SetupName } from '../parts/badges.js';
import { type Column, Empty, More, Table, gapSentence, numeric } from '../parts/blocks.js';
import { Icon } from '../parts/icon.js';
import { link, runLink, setQuery, trialLink } from '../route.js';

const PAGE = 100;
const SORTS: Record<string, (row: TrialRow) => number> = {
  score: ({ score }) => score ?? -1,
  time: ({ agentMs }) => agentMs ?? -1,
};

/** With the accepted trials that someone has overruled. */
export function registerOf({ trials }: RunDocument): TrialRow[] {
  return trials.filter(({ status, outcome, decision }) =>
    status === 'accepted' || status === 'answered'
      ? (decision?.decision ?? 'accept') !== 'accept'
      : outcome !== undefined || status === 'damaged',
  );
}

interface Props {
  run: RunDocument;
  query: URLSearchParams;
  isRegister: boolean;
}

function Filter({ name, values, query }: { name: string; values: string[]; query: URLSearchParams }): VNode | null {
  const chosen = query.get(name) ?? '';
  const options = [...new Set([...values, chosen])].filter(Boolean).sort();
  return options.length === 0 ? null : (
    <select
      aria-label={inWords(name)}
      class={chosen && 'chosen'}
      value={chosen}
      onChange={(event) => setQuery({ [name]: event.currentTarget.value })}
    >
      <option value="">Any {name}</option>
      {options.map((value) => (
        <option value={value}>{name === 'task' || name === 'setup' ? value : inWords(value)}</option>
      ))}
    </select>
  );
}

function sortable(title: string, query: URLSearchParams): Column {
  const [name, sort] = [title.toLowerCase(), query.get('sort')];
  return numeric(
    <button onClick={() => setQuery({ sort: sort === name ? `-${name}` : sort === `-${name}` ? null : name })}>
      {title}
      {sort?.endsWith(name) && <Icon name={sort === name ? 'up' : 'down'} />}
    </button>,
  );
}

export function TrialTable({ run, query, isRegister }: Props): VNode {
  const [most, setMost] = useState(PAGE);
  const [picked, setPicked] = useState<string[]>([]);
  const { value: reasons } = useDocument<ReasonsDocument>(reasonsAddress(run.id), { version: run });
  const known = new Map(reasons && !reasons.gap ? Object.entries(reasons.value) : []);
  const reasonOf = (row: TrialRow): string => row.problem ?? known.get(row.id) ?? '';

  const facets: Record<string, (row: TrialRow) => string[]> = {
    outcome: ({ status, outcome }) => [status, outcome ?? status],
    setup: ({ setup }) => [setup],
    task: ({ task }) => [task],
    flag: ({ flags }) => flags ?? [],
    decision: ({ decision }) => [decision?.decision ?? 'undecided'],
  };

  const all = isRegister ? registerOf(run) : run.trials;
  const [search, sort] = [(query.get('search') ?? '').toLowerCase(), query.get('sort') ?? ''];
  const filters = Object.entries(facets).filter(([name]) => query.get(name));
  const rows = all
    .filter((row) => filters.every(([name, valuesOf]) => valuesOf(row).includes(query.get(name) ?? '')))
    .filter((row) => `${row.id} ${row.task} ${row.setup} ${reasonOf(row)}`.toLowerCase().includes(search));
  const rank = Object.entries(SORTS).find(([name]) => sort.endsWith(name))?.[1];
  if (rank) rows.sort((a, b) => (rank(a) - rank(b)) * (sort.startsWith('-') ? -1 : 1));
  const pick = (id: string): void =>
    setPicked(picked.includes(id) ? picked.filter((one) => one !== id) : [...picked.slice(-1), id]);

  if (all.length === 0) {
    return (
      <section class="card">
        <Empty icon="check" title="No failures and no exclusions">
          {run.state === 'complete' ? 'Every trial was accepted.' : 'So far: the run is not complete.'}
        </Empty>
      </section>
    );
  }
  return (
    <section class="card">
      <div class="toolbar">
        <input
          type="search"
          placeholder="Search"
          aria-label="Search"
          data-key="/"
          value={query.get('search') ?? ''}
          onInput={(event) => setQuery({ search: event.currentTarget.value })}
        />
        {Object.entries(facets).map(([name, valuesOf]) => (
          <Filter key={name} name={name} values={all.flatMap(valuesOf)} query={query} />
        ))}
        <span class="hint push" role="status">
          {rows.length < all.length && `${formatCount(rows.length)} of `}
          {count(all.length, 'trial')}
        </span>
        {picked.length === 2 ? (
          <a class="button primary" href={link(['compare', ...picked.flatMap((id) => [run.id, id])])}>
            Compare
          </a>
        ) : (
          <button class="button" disabled title="Tick two trials">
            Compare
          </button>
        )}
      </div>
      {rows.length === 0 ? (
        <Empty title="No trial fits these filters">
          <a href={runLink(run.id, isRegister ? 'register' : 'trials')}>Clear the filters</a>
        </Empty>
      ) : (
        <Table
          columns={[
            'Trial',
            'Outcome',
            sortable('Score', query),
            numeric('Hidden tests'),
            sortable('Time', query),
            { title: 'Why', class: 'wide' },
          ]}
        >
          {rows.slice(0, most).map((row) => {
            const { decision } = row;
            return (
              <tr key={row.id}>
                <th scope="row">
                  <div class="pickable">
                    <input
                      type="checkbox"
                      aria-label={`Compare ${row.id}`}
                      checked={picked.includes(row.id)}
                      onChange={() => pick(row.id)}
                    />
                    <a href={trialLink(run.id, row.id)} data-row>
                      {row.task} <span class="muted">#{row.repetition}</span>
                    </a>
                    <SetupName run={run} name={row.setup} />
                  </div>
                </th>
                <td>
                  <span class="stack">
                    <OutcomeBadge row={row} />
                    {decision && <DecisionBadge {...decision} />}
                  </span>
                </td>
                <td class="number">{formatScore(row.score)}</td>
                <td class="number">{row.hidden?.total ? `${row.hidden.passed}/${row.hidden.total}` : '-'}</td>
                <td class="number">{formatSpan(row.agentMs)}</td>
                <td class="wide why">
                  {row.status === 'excluded' && <strong>Excluded: </strong>}
                  {reasonOf(row)}{' '}
                  {row.flags?.map((flag) => (
                    <span class="tag">{inWords(flag)}</span>
                  ))}
                  {decision && <div class="hint">{`${decision.author}: ${decision.reason}`}</div>}
                </td>
              </tr>
            );
          })}
        </Table>
      )}
      {rows.length > most && <More onClick={() => setMost(most * 3)}>Show more of the {formatCount(rows.length)}</More>}
      {reasons?.gap && <footer class="hint">{gapSentence('The reason for each outcome', reasons)}</footer>}
    </section>
  );
}
