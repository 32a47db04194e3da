// What people decided, and the form that records it.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Decision } from '../../../bundle/decisions.js';
import { decisionsAddress } from '../../addresses.js';
import { type RunDocument, type TrialRow } from '../../documents.js';
import { boot, post } from '../data.js';
import { formatScore, formatTime, trialName } from '../format.js';
import { trialLink } from '../route.js';
import { DecisionBadge, OutcomeBadge } from './badges.js';
import { Notice, Table } from './blocks.js';
import { Dialog } from './dialog.js';

const CHOICES: Record<Decision['decision'], [label: string, ofTrial: string, ofRun: string]> = {
  accept: ['Accept', 'The work is good', 'Its results stand'],
  reject: ['Reject', 'The work is not good', 'Its results fall short'],
  exclude: ['Exclude', 'It should not count', 'It should not count'],
};

interface Subject {
  run: RunDocument;
  /** Null for the whole run. */
  trial: string | null;
}

function standing({ run, trial }: Subject): Decision | undefined {
  if (trial !== null) return run.trials.find(({ id }) => id === trial)?.decision;
  return run.decisions.findLast((decision) => decision.trial === null);
}

let lastAuthor = boot.mode === 'server' ? boot.author : '';

function DecisionForm({ run, trial, onClose }: Subject & { onClose: () => void }): VNode {
  const [author] = useState(lastAuthor);
  const [state, setState] = useState<{ isSending?: boolean; error?: string }>({});
  const submit = (form: HTMLFormElement): void => {
    const fields = Object.fromEntries(new FormData(form)) as Record<string, string>;
    if (!fields.reason?.trim()) return setState({ error: 'A decision needs a reason.' });
    lastAuthor = fields.author ?? '';
    setState({ isSending: true });
    post(decisionsAddress(run.id), { ...fields, trial }).then(onClose, (error: Error) =>
      setState({ error: error.message }),
    );
  };
  return (
    <Dialog title={`Decide on ${trial === null ? 'the whole run' : 'this trial'}`} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <fieldset class="choices" aria-label="Decision">
          {Object.entries(CHOICES).map(([value, [label, ofTrial, ofRun]], at) => (
            <label>
              <input type="radio" name="decision" value={value} required autofocus={at === 0} />
              <strong>{label}</strong>
              <span class="hint">{trial === null ? ofRun : ofTrial}</span>
            </label>
          ))}
        </fieldset>
        <label>
          Reason
          <textarea name="reason" rows={4} maxLength={4000} required />
        </label>
        <label>
          Author
          <input name="author" maxLength={200} required defaultValue={author} />
        </label>
        <p class="hint">
          The measured result stays as it is. The reason is never encrypted, pruned or removed, so quote no code in it.
        </p>
        {state.error && <Notice tone="bad">{state.error}</Notice>}
        <button class="button primary" disabled={state.isSending}>
          Record decision
        </button>
      </form>
    </Dialog>
  );
}

/** A page on disk cannot record anything, and so has no button. */
export function DecideButton(subject: Subject): VNode | null {
  const [isOpen, setOpen] = useState(false);
  return boot.mode === 'file' ? null : (
    <>
      <button class="button primary" data-key="d" onClick={() => setOpen(true)}>
        Decide
      </button>
      {isOpen && <DecisionForm {...subject} onClose={() => setOpen(false)} />}
    </>
  );
}

export function StandingDecision(subject: Subject): VNode | null {
  const decision = standing(subject);
  return decision === undefined ? null : (
    <div class="notice decided" role="note">
      <DecisionBadge decision={decision.decision} />
      <div>
        {decision.reason}{' '}
        <span class="muted">
          · {decision.author}, {formatTime(decision.time)}
        </span>
      </div>
    </div>
  );
}

function SubjectCells({ run, trial, row }: Subject & { row: TrialRow | undefined }): VNode {
  if (row === undefined) return <td colSpan={2}>{trial ?? 'The whole run'}</td>;
  return (
    <>
      <th scope="row">
        <a href={trialLink(run.id, row.id)} data-row>
          {trialName(row)}
        </a>
        <div class="hint">{row.setup}</div>
      </th>
      <td>
        <span class="badges">
          <OutcomeBadge row={row} /> {typeof row.score === 'number' && formatScore(row.score)}
        </span>
      </td>
    </>
  );
}

export function DecisionLog({ run, decisions }: { run: RunDocument; decisions: Decision[] }): VNode {
  const latest = new Map(decisions.map((decision) => [decision.trial, decision]));
  const stands = (one: Decision): boolean => latest.get(one.trial) === one && standing({ run, ...one }) !== undefined;
  const rows = new Map(run.trials.map((row) => [row.id, row]));
  return (
    <Table columns={['Time', 'On', 'Measured', 'Decision', 'Author', { title: 'Reason', class: 'wide' }]}>
      {decisions.toReversed().map((one) => (
        <tr class={stands(one) ? '' : 'muted'}>
          <td>{formatTime(one.time)}</td>
          <SubjectCells run={run} trial={one.trial} row={rows.get(one.trial ?? '')} />
          <td>{stands(one) ? <DecisionBadge {...one} /> : `${one.decision}, no longer stands`}</td>
          <td>{one.author}</td>
          <td class="wide">{one.reason}</td>
        </tr>
      ))}
    </Table>
  );
}
