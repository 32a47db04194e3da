// One trial: its heading, and a tab for each kind of evidence.
import type { VNode } from 'preact';
import type { RunDocument, TrialRow } from '../../documents.js';
import { formatCount, formatScore, formatSpan, trialName } from '../format.js';
import { OutcomeBadge, ScriptedBadge, SetupName } from '../parts/badges.js';
import { Card, GapNotice, Notice } from '../parts/blocks.js';
import { BoundaryTable } from '../parts/boundaries.js';
import { DecideButton } from '../parts/decision-form.js';
import { DamagedDecisions, StandingDecision } from '../parts/decisions.js';
import { Findings } from '../parts/findings.js';
import { Icon } from '../parts/icon.js';
import { Heading, Page, Stale, type Tab, Tabs, Waiting } from '../parts/page.js';
import { go, runLink, trialLink } from '../route.js';
import { listOf, rowsOf, useReasons } from '../run/trial-list.js';
import { isSandboxed } from '../run/use-run.js';
import { Changes } from './changes.js';
import { CompareWith } from './compare-with.js';
import { Output } from './logs.js';
import { Summary } from './summary.js';
import { Tests } from './tests.js';
import { TimelineTab } from './timeline.js';
import { type Trial, useTrial } from './use-trial.js';

function Actions({
  run,
  row,
  tab,
  from,
}: {
  run: RunDocument;
  row: TrialRow;
  tab?: string;
  from: string | null;
}): VNode {
  const list = listOf(from);
  const rows = rowsOf(run, list, useReasons(list.query.get('search') ? run : null), row);
  const at = rows.indexOf(row);
  const step = (other: TrialRow | undefined, key: string, icon: 'left' | 'right', label: string): VNode => (
    <button
      class="button square"
      data-key={key}
      title={`${label} (${key})`}
      disabled={!other}
      onClick={() => other && go(trialLink(run.id, other.id, tab, { from }))}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <>
      <a class="hint" href={runLink(run.id, list.tab, Object.fromEntries(list.query))} title="To the list">
        {formatCount(at + 1)} of {formatCount(rows.length)}
      </a>
      {step(rows[at - 1], '[', 'left', 'Previous trial')}
      {step(rows[at + 1], ']', 'right', 'Next trial')}
      {row.outcome && isSandboxed(run) && <CompareWith run={run} row={row} />}
      {row.outcome && row.status !== 'unfinished' && <DecideButton run={run} trial={row.id} />}
    </>
  );
}

function Boundaries({ boundaries }: Trial): VNode {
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
      <Tabs tabs={tabs} current={tab} href={(id) => trialLink(run.id, row.id, id, { from: query.get('from') })} />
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
  const from = query.get('from');
  const isBlank = row && !row.outcome && error !== undefined && trial === undefined;
  return (
    <Page trail={[[runId, runLink(runId)], [row ? trialName(row) : id]]}>
      {trial && <Stale error={error} />}
      {run && row && (
        <>
          <Heading title={trialName(row)} actions={<Actions run={run} row={row} tab={tab} from={from} />}>
            <OutcomeBadge row={row} />
            <SetupName run={run} name={row.setup} />
            {row.outcome && (
              <span>
                {typeof row.score === 'number' && `Score ${formatScore(row.score)} · `}
                {formatSpan(row.agentMs)}
              </span>
            )}
            <ScriptedBadge run={run} setup={row.setup} />
          </Heading>
          <StandingDecision run={run} trial={id} />
          <DamagedDecisions run={run} />
          {row.findings && (
            <Notice tone="bad">
              <Findings run={run.id} row={row} from={from} />
            </Notice>
          )}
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
