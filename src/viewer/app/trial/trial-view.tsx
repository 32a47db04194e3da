// One trial: its heading, and a tab for each kind of evidence.
import type { VNode } from 'preact';
import type { RunDocument, TrialRow } from '../../documents.js';
import { formatScore, formatSpan, inWords, trialName } from '../format.js';
import { OutcomeBadge, SetupName } from '../parts/badges.js';
import { Card, GapNotice, Notice } from '../parts/blocks.js';
import { BoundaryTable } from '../parts/boundaries.js';
import { DecideButton, StandingDecision } from '../parts/decisions.js';
import { Icon } from '../parts/icon.js';
import { Heading, Page, Stale, type Tab, Tabs, Waiting } from '../parts/page.js';
import { go, link, runLink, trialLink } from '../route.js';
import { ScriptedNotice } from '../run/run-view.js';
import { isSandboxed } from '../run/use-run.js';
import { Changes } from './changes.js';
import { Output, Tests } from './logs.js';
import { Summary } from './summary.js';
import { TimelineTab } from './timeline.js';
import { type Trial, useTrial } from './use-trial.js';

const MOST_RIVALS = 200;

function Actions({ run, row, tab }: { run: RunDocument; row: TrialRow; tab?: string }): VNode {
  const at = run.trials.indexOf(row);
  const rivals = run.trials
    .filter((other) => other !== row && other.task === row.task && other.outcome)
    .slice(0, MOST_RIVALS);
  const step = (other: TrialRow | undefined, key: string, icon: 'left' | 'right', label: string): VNode => (
    <button
      class="button square"
      data-key={key}
      title={`${label} (${key})`}
      disabled={!other}
      onClick={() => other && go(trialLink(run.id, other.id, tab))}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <>
      {step(run.trials[at - 1], '[', 'left', 'Previous trial')}
      {step(run.trials[at + 1], ']', 'right', 'Next trial')}
      {rivals.length > 0 && (
        <select
          aria-label="Compare with"
          value=""
          onChange={(event) => go(link(['compare', run.id, row.id, run.id, event.currentTarget.value]))}
        >
          <option value="">Compare with…</option>
          {rivals.map(({ id, setup, repetition, outcome = '' }) => (
            <option value={id}>{`${setup} #${repetition}: ${inWords(outcome)}`}</option>
          ))}
        </select>
      )}
      {row.outcome && row.status !== 'unfinished' && <DecideButton run={run} trial={row.id} />}
    </>
  );
}

export function Boundaries({ boundaries }: Trial): VNode {
  return (
    <Card title="Boundaries" hint="Probed from inside this trial's own sandbox, before the agent started.">
      {boundaries.gap ? (
        <GapNotice what="The probe's record" gap={boundaries} />
      ) : (
        <BoundaryTable {...boundaries.value} />
      )}
    </Card>
  );
}

function Evidence({ trial, tab: wanted, query }: { trial: Trial; tab?: string; query: URLSearchParams }): VNode {
  const { run, row, record } = trial;
  // Until a trial has ended there is only what it has logged so far.
  const isSealed = record !== null || row.status === 'damaged';
  // A conversation with a deployed agent has only its transcript.
  const hasSandbox = isSandboxed(run);
  const tabs: Tab[] = [
    ...(record && hasSandbox ? [{ id: 'summary', label: 'Summary' }] : []),
    { id: 'timeline', label: 'Timeline' },
    ...(isSealed && hasSandbox
      ? [
          { id: 'changes', label: 'Changes', count: record?.patch.files },
          { id: 'tests', label: 'Tests' },
          { id: 'boundaries', label: 'Boundaries' },
        ]
      : []),
    ...(hasSandbox ? [{ id: 'output', label: 'Output' }] : []),
  ];
  const tab = (tabs.find(({ id }) => id === (wanted ?? (query.has('at') && 'timeline'))) ?? tabs[0])?.id ?? '';
  return (
    <>
      <Tabs tabs={tabs} current={tab} href={(id) => trialLink(run.id, row.id, id)} />
      {tab === 'summary' && record && <Summary trial={trial} record={record} />}
      {tab === 'timeline' && <TimelineTab trial={trial} query={query} />}
      {tab === 'changes' && <Changes {...trial} />}
      {tab === 'tests' && <Tests {...trial} />}
      {tab === 'boundaries' && <Boundaries {...trial} />}
      {tab === 'output' && <Output {...trial} />}
    </>
  );
}

interface Props {
  runId: string;
  id: string;
  tab?: string;
  query: URLSearchParams;
}

export function TrialView({ runId, id, tab, query }: Props): VNode {
  const { run, row, value: trial, error } = useTrial(runId, id);
  const isBlank = row && !row.outcome && error !== undefined && trial === undefined;
  return (
    <Page trail={[[runId, runLink(runId)], [row ? trialName(row) : id]]}>
      {trial && <Stale error={error} />}
      {run && row && (
        <>
          <Heading title={trialName(row)} actions={<Actions run={run} row={row} tab={tab} />}>
            <OutcomeBadge row={row} />
            <SetupName run={run} name={row.setup} />
            {row.outcome && (
              <span>
                {typeof row.score === 'number' && `Score ${formatScore(row.score)} · `}
                {formatSpan(row.agentMs)}
              </span>
            )}
            <ScriptedNotice run={run} setup={row.setup} />
          </Heading>
          <StandingDecision run={run} trial={id} />
          {row.problem && (
            <Notice tone="warn">
              <strong>This trial's record cannot be read, so it is in no figure.</strong> {row.problem}
            </Notice>
          )}
          {row.status === 'unfinished' && (
            <Notice tone="info">
              This trial has not finished. A running batch will get to it, and so will{' '}
              <code>trialbox resume {runId}</code>
            </Notice>
          )}
        </>
      )}
      {trial ? <Evidence key={id} trial={trial} tab={tab} query={query} /> : !isBlank && <Waiting error={error} />}
    </Page>
  );
}
