// A run's trials with filters, which live in the address: all of them, or the register of those that need a look.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RunDocument } from '../../documents.js';
import { count, formatCount, formatScore, formatSpan, inWords } from '../format.js';
import { DecisionBadge, OutcomeBadge, SetupName } from '../parts/badges.js';
import { type TableColumn, Empty, More, Table, gapSentence, numeric } from '../parts/blocks.js';
import { Findings, placeLink } from '../parts/findings.js';
import { Icon } from '../parts/icon.js';
import { useKept } from '../place.js';
import { link, runLink, setQuery, trialLink } from '../route.js';
import {
  FACETS,
  type TrialList,
  fromOf,
  hiddenTestsOf,
  isInRegister,
  reasonOf,
  rowsOf,
  useReasons,
} from './trial-list.js';

const PAGE = 100;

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

function sortable(title: string, query: URLSearchParams): TableColumn {
  const [name, sort] = [title.toLowerCase(), query.get('sort')];
  return numeric(
    <button onClick={() => setQuery({ sort: sort === name ? `-${name}` : sort === `-${name}` ? null : name })}>
      {title}
      {sort?.endsWith(name) && <Icon name={sort === name ? 'up' : 'down'} />}
    </button>,
  );
}

function whyEmpty({ state, audit, scorecard }: RunDocument): string {
  if (state !== 'complete') return 'So far: the run is not complete.';
  if (audit === null) return 'Every trial was accepted.';
  return scorecard?.gap === undefined && scorecard
    ? 'The audit found no fault in any trial. Its scorecard has the checks that need no trial.'
    : 'The audit has no scorecard that can be read, so its findings are not known.';
}

export function TrialTable({ run, list }: { run: RunDocument; list: TrialList }): VNode {
  const { tab, query } = list;
  const [most, setMost] = useKept(`rows ${run.id} ${tab}`, PAGE);
  const [picked, setPicked] = useState<string[]>([]);
  const [reasons, from] = [useReasons(run), fromOf(list)];
  const all = tab === 'register' ? run.trials.filter(isInRegister) : run.trials;
  const rows = rowsOf(run, list, reasons);
  const pick = (id: string): void =>
    setPicked(picked.includes(id) ? picked.filter((one) => one !== id) : [...picked.slice(-1), id]);

  if (all.length === 0) {
    return (
      <section class="card">
        <Empty icon="check" title="No failures and no exclusions">
          {whyEmpty(run)}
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
        {Object.entries(FACETS).map(([name, valuesOf]) => (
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
          <a href={runLink(run.id, tab)}>Clear the filters</a>
        </Empty>
      ) : (
        <Table
          stacks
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
            const { decision, findings: [finding] = [] } = row;
            const href = finding
              ? placeLink(run.id, row.id, finding.at[0], from)
              : trialLink(run.id, row.id, undefined, { from });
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
                    <a href={href} data-row>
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
                <td class="number">{hiddenTestsOf(row)}</td>
                <td class="number">{formatSpan(row.agentMs)}</td>
                <td class="wide">
                  <Findings run={run.id} row={row} from={from} />
                  {row.status === 'excluded' && <strong>Excluded: </strong>}
                  {reasonOf(row, reasons)}{' '}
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
