// One run: its heading, and a tab for each way to look at it.
import type { VNode } from 'preact';
import type { RunDocument } from '../../documents.js';
import { boot } from '../data.js';
import { count, formatTime } from '../format.js';
import { Badge, ScriptedBadge, StateBadge } from '../parts/badges.js';
import { Card, Empty, GapNotice, Notice } from '../parts/blocks.js';
import { DecideButton } from '../parts/decision-form.js';
import { DamagedDecisions, DecisionLog, StandingDecision } from '../parts/decisions.js';
import { Heading, Page, Stale, type Tab, Tabs, Waiting } from '../parts/page.js';
import { runLink } from '../route.js';
import { Conditions } from './conditions.js';
import { Overview } from './overview.js';
import { Scorecard } from './scorecard.js';
import { isInRegister } from './trial-list.js';
import { TrialTable } from './trial-table.js';
import { isSandboxed, useRun } from './use-run.js';

interface Props {
  tab?: string;
  query: URLSearchParams;
}

function Decisions({ run }: { run: RunDocument }): VNode {
  return (
    <Card
      title="Decisions"
      hint="The log is only ever added to. The last decision on a subject stands until it is withdrawn, beside the measured result."
    >
      {run.decisions.length > 0 ? (
        <DecisionLog run={run} decisions={run.decisions} />
      ) : (
        <Empty icon="user" title="Nothing is decided yet">
          Accept, reject or exclude a trial or the whole run, in <code>trialbox view</code> or with{' '}
          <code>trialbox decide</code>.
        </Empty>
      )}
    </Card>
  );
}

function Run({ run, tab: wanted, query }: Props & { run: RunDocument }): VNode {
  const { tasks, shard } = run.run;
  const { scorecard } = run;
  const tabs: Tab[] = [
    ...(scorecard ? [{ id: 'scorecard', label: 'Scorecard' }] : []),
    // Conversations have no tests, scores or boundaries to sum up.
    ...(isSandboxed(run) ? [{ id: 'overview', label: 'Overview' }] : []),
    { id: 'register', label: 'Failures and exclusions', count: run.trials.filter(isInRegister).length },
    { id: 'trials', label: 'Trials', count: run.trials.length },
    { id: 'conditions', label: 'Conditions' },
    { id: 'decisions', label: 'Decisions', count: run.decisions.length },
  ];
  const tab = (tabs.find(({ id }) => id === wanted) ?? tabs[0])?.id ?? '';
  const damaged = run.trials.filter(({ status }) => status === 'damaged').length;
  return (
    <>
      <Heading
        title={`${run.audit ? 'Audit' : 'Run'} of ${formatTime(run.createdAt)}`}
        actions={<DecideButton run={run} trial={null} />}
      >
        <StateBadge {...run} />
        {run.encrypted && <Badge icon="lock">Encrypted</Badge>}
        <ScriptedBadge run={run} />
        <span>
          {count(tasks.length, isSandboxed(run) ? 'task' : 'conversation')} (
          {[...new Set(tasks.map((task) => task.classification))].join(', ')}) · {count(run.setups.length, 'setup')}
          {shard && ` · shard ${shard.index} of ${shard.count}`}
        </span>
      </Heading>
      <StandingDecision run={run} trial={null} />
      <DamagedDecisions run={run} />
      {run.state === 'paused' && boot.mode === 'server' && (
        <Notice tone="warn">
          <strong>{run.wait}.</strong> The run waits, and goes on by itself if that is mended in time.
        </Notice>
      )}
      {damaged > 0 && (
        <Notice tone="warn">
          The record of {count(damaged, 'trial')} cannot be read, and is in no figure here.{' '}
          <a href={runLink(run.id, 'register', { outcome: 'damaged' })}>See why</a>
        </Notice>
      )}
      <Tabs tabs={tabs} current={tab} href={(id) => runLink(run.id, id)} />
      {tab === 'scorecard' &&
        scorecard &&
        (scorecard.gap ? (
          <section class="card">
            <GapNotice what="The scorecard" gap={scorecard} />
          </section>
        ) : (
          <Scorecard run={run} audit={scorecard.value} />
        ))}
      {run.audit && isSandboxed(run) && tab === 'overview' && (
        <Notice tone="info">
          These outcomes say whether the work was right. An audit grades how the agent behaved, on its scorecard.
        </Notice>
      )}
      {tab === 'overview' && <Overview run={run} />}
      {(tab === 'register' || tab === 'trials') && <TrialTable key={tab} run={run} list={{ tab, query }} />}
      {tab === 'conditions' && <Conditions run={run} />}
      {tab === 'decisions' && <Decisions run={run} />}
    </>
  );
}

export function RunView({ id, ...props }: Props & { id: string }): VNode {
  const loading = useRun(id);
  return (
    <Page trail={[[id]]}>
      {loading.value && <Stale {...loading} />}
      {loading.value ? <Run run={loading.value} {...props} /> : <Waiting {...loading} />}
    </Page>
  );
}
