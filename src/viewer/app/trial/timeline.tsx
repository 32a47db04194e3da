// A trial as it went: the chart, and under it the transcript. `?at=model:12` selects the step of that line.
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { claimsAddress } from '../../addresses.js';
import type { Step, TrialDocument } from '../../documents.js';
import { TimeAxis } from '../charts/time-axis.js';
import { useDocument } from '../data.js';
import { count, matchesSearch } from '../format.js';
import { Empty, GapNotice, Notice, gapSentence } from '../parts/blocks.js';
import { Icon } from '../parts/icon.js';
import { Waiting } from '../parts/page.js';
import { setQuery } from '../route.js';
import { StepList, textsOf } from './step-list.js';
import type { Trial } from './use-trial.js';

const SOURCES: Record<string, { label: string; meaning: string; has: (step: Step) => boolean }> = {
  observed: {
    label: 'Observed',
    meaning: 'What the gateway and the harness saw. A tool’s result is what the agent passed on to the model.',
    has: ({ source }) => source !== 'agent',
  },
  claimed: {
    label: 'Agent’s claims',
    meaning: 'What the agent says that it did. None of this is evidence.',
    has: ({ source }) => source === 'agent',
  },
  all: {
    label: 'Both',
    meaning: 'What was observed, and among it, marked, what the agent only says.',
    has: () => true,
  },
};

/** With no model in between, the agent's claims are all that tells what it did. */
export const defaultSource = (steps: readonly Step[]): string =>
  steps.some(({ kind }) => kind === 'model') ? 'observed' : 'all';
export const stepsOf = (steps: readonly Step[], source: string): Step[] =>
  steps.filter(SOURCES[source]?.has ?? (() => true));

/** A line that is no step itself leads to the next that is, as a request does to its reply. */
function locate(steps: readonly Step[], at: string): Step | undefined {
  const [file, line] = at.split(':');
  const lineOf = ({ id }: Step): number => parseInt(id.split(':')[1] ?? '');
  const own = steps.filter(({ id }) => id.startsWith(`${file}:`)).sort((a, b) => lineOf(a) - lineOf(b));
  return (
    own.find(({ id, resultId }) => id === at || resultId === at) ??
    own.find((step) => lineOf(step) >= parseInt(line ?? '')) ??
    own.at(-1)
  );
}

function Gaps({ timeline: { gaps, steps, damagedLines, isRedacted } }: Trial): VNode {
  return (
    <>
      {isRedacted && (
        <Notice tone="info">
          Prompts and results are withheld. This redacted export has only the length of each text.
        </Notice>
      )}
      {steps.length > 0 &&
        !isRedacted &&
        gaps.map(([file, gap]) => <Notice tone="warn">{gapSentence(file, gap)}</Notice>)}
      {damagedLines > 0 && <Notice tone="warn">{count(damagedLines, 'line')} of the logs cannot be read.</Notice>}
    </>
  );
}

export function NoSteps({ timeline: { gaps }, row }: Trial): VNode {
  const gap = row.outcome || row.problem ? gaps[0]?.[1] : gaps.find(([, one]) => one.gap !== 'absent')?.[1];
  return gap ? <GapNotice what="The transcript" gap={gap} /> : <Empty icon="clock" title="Nothing is logged yet" />;
}

interface Props {
  trial: Trial;
  query: URLSearchParams;
}

function TimelineWithClaims({ trial, query }: Props): VNode {
  const { run, row } = trial;
  const whole = useDocument<TrialDocument>(claimsAddress(run.id, row.id), { version: trial.timeline });
  return whole.value ? <Steps trial={{ ...whole.value, run, row }} query={query} /> : <Waiting {...whole} />;
}

/** A long log of claims is loaded only once the reader asks for something that may be in it. */
export function TimelineTab(props: Props): VNode {
  const { trial, query } = props;
  const { steps, lacksClaims } = trial.timeline;
  const at = query.get('at') ?? '';
  const asksForClaims =
    ['claimed', 'all'].includes(query.get('show') ?? '') ||
    (at.startsWith('events:') && !steps.some(({ id }) => id === at));
  return lacksClaims && asksForClaims ? <TimelineWithClaims {...props} /> : <Steps {...props} />;
}

function Steps({ trial, query }: Props): VNode {
  const { timeline } = trial;
  const { steps, gpus } = timeline;
  const [at, search] = [query.get('at'), (query.get('search') ?? '').toLowerCase()];
  const selected = useMemo(() => (at ? locate(steps, at) : undefined), [steps, at]);
  const wanted = Object.keys(SOURCES).find((name) => name === query.get('show')) ?? defaultSource(steps);
  const source = selected && !SOURCES[wanted]?.has(selected) ? 'all' : wanted;
  const shown = useMemo(() => {
    return stepsOf(steps, source).filter((step) => !search || matchesSearch(textsOf(step), search));
  }, [steps, source, search]);

  const card = useRef<HTMLElement>(null);
  const [jumps, setJumps] = useState(0);
  // After the page has gone to its top, as it does for a new address.
  useLayoutEffect(
    () => void (at && requestAnimationFrame(() => card.current?.scrollIntoView({ block: 'nearest' }))),
    [at, jumps],
  );
  const jump = (step: Step | undefined, keepsSearch: boolean): void => {
    if (step) setQuery({ at: step.id, ...(!keepsSearch && { search: null }) });
    setJumps((done) => done + 1);
  };
  const move = (by: number): void => jump(shown[selected ? shown.indexOf(selected) + by : 0], true);

  return (
    <>
      <Gaps {...trial} />
      <section class={`card timeline ${steps.length > 0 ? 'full' : ''}`} ref={card}>
        <header>
          <h2>Timeline</h2>
          <p class="hint">
            {gpus.map(({ name }) => name).join(', ') || 'No GPU samples'}
            {steps.length > 0 && ' · Click to go to a step, drag to zoom, double-click to reset'}
          </p>
        </header>
        <TimeAxis timeline={timeline} selected={selected} onSelect={(step) => jump(step, false)} />
        {steps.length === 0 ? (
          <NoSteps {...trial} />
        ) : (
          <>
            <div class="toolbar">
              <div class="segments" role="group" aria-label="Source">
                {Object.entries(SOURCES).map(([name, { label }]) => (
                  <button aria-pressed={name === source} onClick={() => setQuery({ show: name, at: null })}>
                    {label}
                  </button>
                ))}
              </div>
              <span class="hint grow">{SOURCES[source]?.meaning}</span>
              <input
                type="search"
                placeholder={`Search ${count(stepsOf(steps, source).length, 'step')}`}
                aria-label="Search"
                data-key="/"
                value={query.get('search') ?? ''}
                onInput={(event) => setQuery({ search: event.currentTarget.value, at: null })}
              />
              <button class="button square" data-key="k" title="Previous step (k)" onClick={() => move(-1)}>
                <Icon name="up" />
              </button>
              <button class="button square" data-key="j" title="Next step (j)" onClick={() => move(1)}>
                <Icon name="down" />
              </button>
            </div>
            {shown.length === 0 ? (
              <Empty title={search ? 'No step fits this search' : 'There is no such step'} />
            ) : (
              <StepList
                key={source + search}
                trial={trial}
                steps={shown}
                selected={selected}
                jumps={jumps}
                search={search}
              />
            )}
          </>
        )}
      </section>
    </>
  );
}
