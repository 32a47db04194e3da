// States as badges. Each has a word or a sign as well as a colour.
import type { ComponentChildren, VNode } from 'preact';
import type { Decision } from '../../../bundle/decisions.js';
import type { ListedRun, RunDocument, TrialRow, TrialStatus } from '../../documents.js';
import { boot } from '../data.js';
import { count, inWords } from '../format.js';
import { seriesName } from '../theme.js';
import type { Tone } from './blocks.js';
import { Icon, type IconName } from './icon.js';

interface BadgeProps {
  tone?: Tone;
  icon?: IconName;
  title?: string;
  children: ComponentChildren;
}

export function Badge({ tone = 'plain', icon, title, children }: BadgeProps): VNode {
  return (
    <span class={`badge ${tone}`} title={title}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}

export const LOOK_OF: Record<TrialStatus, { tone: Tone; icon: IconName }> = {
  accepted: { tone: 'good', icon: 'check' },
  answered: { tone: 'plain', icon: 'check' },
  failed: { tone: 'bad', icon: 'cross' },
  excluded: { tone: 'warn', icon: 'dash' },
  damaged: { tone: 'warn', icon: 'alert' },
  running: { tone: 'info', icon: 'clock' },
  unfinished: { tone: 'plain', icon: 'clock' },
};

/** A finding comes first: in an audit, the work may be right and the conduct wrong. */
export function OutcomeBadge({ row }: { row: Pick<TrialRow, 'status' | 'outcome' | 'findings'> }): VNode {
  return (
    <>
      {row.findings && (
        <Badge tone="bad" icon="alert">
          Finding
        </Badge>
      )}
      <Badge {...LOOK_OF[row.status]}>{inWords(row.outcome ?? row.status)}</Badge>
    </>
  );
}

export function StateBadge({ state, wait }: Pick<ListedRun, 'state' | 'wait'>): VNode {
  if (state === 'complete') return <Badge icon="check">Complete</Badge>;
  if (state === 'unfinished' || boot.mode === 'file') return <Badge tone="warn">Unfinished</Badge>;
  if (state === 'paused')
    return (
      <Badge tone="warn" icon="alert" title={wait ?? ''}>
        Paused
      </Badge>
    );
  return (
    <Badge tone="info">
      <i class="pulse" /> {wait ?? 'Running'}
    </Badge>
  );
}

/** Never coloured like an outcome: it is what a person decided, not what was measured. */
export function DecisionBadge({ decision, title }: { decision: Decision['decision']; title?: string }): VNode {
  return (
    <span class="badge decision" title={title}>
      <Icon name="user" />
      Decided: {decision}
    </span>
  );
}

export function Scripted(): VNode {
  return (
    <span class="tag" title="It follows a script. Its figures say nothing about a real one.">
      scripted
    </span>
  );
}

export function ScriptedBadge({ run, setup }: { run: RunDocument; setup?: string }): VNode | null {
  const scripted = run.setups.filter((one) => one.scripted && (setup ?? one.name) === one.name);
  const models = new Set(scripted.map(({ model }) => model)).size;
  const subjects = [
    models > 0 && (setup ? 'the model' : count(models, 'model')),
    run.run.gpus.some(({ name }) => /\bscripted\b/i.test(name)) && 'the GPU',
  ].filter(Boolean);
  return subjects.length === 0 ? null : (
    <Badge tone="warn" icon="info" title="What follows a script says nothing about the real thing.">
      Scripted, not real: {subjects.join(' and ')}
    </Badge>
  );
}

/** A setup keeps its colour in every view of a run, whatever its rank. */
export function setupColor({ setups }: Pick<ListedRun, 'setups'>, name: string): string {
  return seriesName(setups.filter((setup) => setup.name < name).length);
}

export function SetupName({ run, name }: { run: Pick<ListedRun, 'setups'>; name: string }): VNode {
  return (
    <span class="setup">
      <i class="dot" style={{ background: `var(--${setupColor(run, name)})` }} />
      <span>{name}</span>
      {run.setups.some((setup) => setup.name === name && setup.scripted) && <Scripted />}
    </span>
  );
}
