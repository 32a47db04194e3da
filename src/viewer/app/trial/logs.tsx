// What the tests and the agent printed.
import type { VNode } from 'preact';
import { trialAddress } from '../../addresses.js';
import type { LogFile } from '../../documents.js';
import { fileUrl } from '../data.js';
import { count } from '../format.js';
import { Badge } from '../parts/badges.js';
import { Card, Empty, GapNotice, Notice } from '../parts/blocks.js';
import { Icon } from '../parts/icon.js';
import type { Trial } from './use-trial.js';

const MOST_NAMES = 200;
const SOURCES: Record<string, [title: string, hint: string]> = {
  hidden: ['Hidden suite', 'It may hold planted tests with random names, which are meant to fail.'],
  public: ['Public suite', 'Run from its original files. Planted tests with random names are meant to fail.'],
  own: ['Public suite as the agent left it', ''],
  lint: ['Lint', ''],
  stdout: ['Standard output', 'As the agent printed it: a claim, not evidence.'],
  stderr: ['Standard error', ''],
};
const KINDS: Record<string, string> = { xml: ': the failures in its report', txt: ': its report' };

/** Says that text was left out, and where the whole of it is. */
export function Cut({ cut, trial, file }: { cut: number; trial: Trial; file: string }): VNode | null {
  const url = fileUrl(trialAddress(trial.run.id, trial.row.id), file);
  return cut === 0 ? null : (
    <p class="cut">
      {count(cut, 'character')} left out.{' '}
      {url ? (
        <a href={url} target="_blank" rel="noreferrer">
          Open {file}
        </a>
      ) : (
        'Open the run with "trialbox view" for more.'
      )}
    </p>
  );
}

function Log({ trial, log: { name, content } }: { trial: Trial; log: LogFile }): VNode {
  const url = content.gap ? null : fileUrl(trialAddress(trial.run.id, trial.row.id), name);
  const [, source = '', extension = ''] = /(\w+)\.(\w+)$/.exec(name) ?? [];
  const [title = name, hint] = Object.entries(SOURCES).find(([known]) => known === source)?.[1] ?? [];
  return (
    <Card
      title={title + (KINDS[extension] ?? '')}
      hint={hint}
      aside={
        <a class="id" href={url ?? undefined} target="_blank" rel="noreferrer">
          {name}
        </a>
      }
    >
      {content.gap ? (
        <GapNotice what="This log" gap={content} />
      ) : content.value.text.trim() === '' ? (
        <p class="body muted">Nothing was printed.</p>
      ) : (
        <>
          <pre class="log" tabIndex={0}>
            {content.value.text}
          </pre>
          <Cut cut={content.value.cut} trial={trial} file={name} />
        </>
      )}
    </Card>
  );
}

function Suite({ trial, kind }: { trial: Trial; kind: 'hidden' | 'regression' }): VNode {
  const { passed = 0, total = 0 } = trial.record?.tests[kind] ?? {};
  const failed = trial.details.gap ? [] : (trial.details.value.evidence?.[kind].failedNames ?? []);
  return (
    <Card
      title={kind === 'hidden' ? 'Hidden tests' : 'Regression tests'}
      hint={
        kind === 'hidden'
          ? 'They fail before the fix, and the agent never saw them.'
          : 'They pass with the reference fix, and must pass here too.'
      }
      aside={
        <Badge tone={total === 0 ? 'plain' : passed === total ? 'good' : 'bad'}>
          {total === 0 ? 'None' : `${passed} of ${total} pass`}
        </Badge>
      }
    >
      {failed.length > 0 && (
        <ul class="list failed">
          {failed.slice(0, MOST_NAMES).map((name) => (
            <li>
              <Icon name="cross" /> {name}
            </li>
          ))}
          {failed.length > MOST_NAMES && <li class="muted">and {failed.length - MOST_NAMES} more</li>}
        </ul>
      )}
    </Card>
  );
}

export function Tests(trial: Trial): VNode {
  const { tests, record, details } = trial;
  const problems = Object.entries(details.gap ? {} : (details.value.evidence?.suiteProblems ?? {}));
  const loadError = details.gap ? undefined : details.value.evidence?.loadError;
  const isUngraded = record?.score === null;
  const logs = tests.gap ? [] : tests.value;
  const printed = logs.filter(({ content }) => content.gap ?? content.value.text.trim());
  return (
    <>
      {problems.map(
        ([suite, problem]) => problem && <Notice tone="bad">{`The ${suite} suite gave no result: ${problem}`}</Notice>,
      )}
      {loadError && (
        <Card title="The code did not load" hint="So some of the tests were never run.">
          <pre class="log" tabIndex={0}>
            {loadError}
          </pre>
        </Card>
      )}
      {record?.score && (
        <div class="columns even">
          {' '}
          <Suite trial={trial} kind="hidden" />
          <Suite trial={trial} kind="regression" />
        </div>
      )}
      {printed.length > 0 ? (
        printed.map((log) => <Log trial={trial} log={log} />)
      ) : (
        <section class="card">
          {logs.length > 0 ? (
            <Empty icon="system" title="The tests printed nothing" />
          ) : isUngraded || record?.patch.files === 0 ? (
            <Empty title="No test was run">{isUngraded ? 'This trial was not graded.' : 'The patch is empty.'}</Empty>
          ) : (
            <GapNotice what="The tests' output" gap={tests.gap ? tests : { gap: 'absent' }} />
          )}
        </section>
      )}
    </>
  );
}

export function Output(trial: Trial): VNode {
  return (
    <>
      {trial.output.map((log) => (
        <Log trial={trial} log={log} />
      ))}
    </>
  );
}
