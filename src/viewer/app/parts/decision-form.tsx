// The form that records a decision. It belongs to the app and not to a view, so it keeps its trial wherever the reader goes.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Decision } from '../../../bundle/decisions.js';
import { decisionsAddress } from '../../addresses.js';
import { boot, post } from '../data.js';
import { formatTime, trialName } from '../format.js';
import { useKept } from '../place.js';
import { DecisionBadge, OutcomeBadge, SetupName } from './badges.js';
import { Notice } from './blocks.js';
import { type DecisionSubject, standing } from './decisions.js';
import { Dialog } from './dialog.js';

const OPEN = 'trialbox:decide';
const CHOICES: Record<Decision['decision'], [label: string, ofTrial: string, ofRun: string]> = {
  accept: ['Accept', 'The work is good', 'Its results stand'],
  reject: ['Reject', 'The work is not good', 'Its results fall short'],
  exclude: ['Exclude', 'It should not count', 'It should not count'],
  withdraw: ['Withdraw', 'Leave it undecided', 'Leave it undecided'],
};
const BLANK = { decision: '', reason: '' };

function DecisionForm({ subject, onClose }: { subject: DecisionSubject; onClose: () => void }): VNode {
  const { run, trial } = subject;
  const [row, stands] = [run.trials.find(({ id }) => id === trial), standing(subject)];
  const [draft, setDraft] = useKept(`draft ${run.id} ${trial ?? ''}`, BLANK);
  const [author, setAuthor] = useKept('author', boot.mode === 'server' ? boot.author : '');
  const [state, setState] = useState<{ isSending?: boolean; error?: string }>({});
  const choices = Object.entries(CHOICES).filter(([value]) => value !== 'withdraw' || stands);
  const submit = (event: Event): void => {
    event.preventDefault();
    setState({ isSending: true });
    post(decisionsAddress(run.id), { ...draft, author, trial, trialStartedAt: row?.since }).then(
      () => {
        setDraft(BLANK);
        onClose();
      },
      (error: Error) => setState({ error: error.message }),
    );
  };
  return (
    <Dialog
      title={`Decide on ${row ? trialName(row) : `the whole run of ${formatTime(run.createdAt)}`}`}
      onClose={onClose}
    >
      <form noValidate onSubmit={submit}>
        <div class="meta">
          {row && <SetupName run={run} name={row.setup} />}
          {row ? <OutcomeBadge row={row} /> : <span class="id">{run.id}</span>}
          {stands && <DecisionBadge {...stands} />}
        </div>
        <fieldset class="choices" aria-label="Decision">
          {choices.map(([value, [label, ofTrial, ofRun]], at) => (
            <label>
              <input
                type="radio"
                name="decision"
                checked={draft.decision === value}
                autofocus={draft.decision ? draft.decision === value : at === 0}
                onChange={() => setDraft({ ...draft, decision: value })}
              />
              <strong>{label}</strong>
              <span class="hint">{trial === null ? ofRun : ofTrial}</span>
            </label>
          ))}
        </fieldset>
        <label>
          Reason
          <textarea
            rows={4}
            value={draft.reason}
            onInput={(event) => setDraft({ ...draft, reason: event.currentTarget.value })}
          />
        </label>
        <label>
          Author
          <input value={author} onInput={(event) => setAuthor(event.currentTarget.value)} />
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
export function DecideButton(subject: DecisionSubject): VNode | null {
  return boot.mode === 'file' ? null : (
    <button
      class="button primary"
      data-key="d"
      onClick={() => dispatchEvent(new CustomEvent(OPEN, { detail: subject }))}
    >
      Decide
    </button>
  );
}

export function OpenDecision(): VNode | null {
  const [subject, setSubject] = useState<DecisionSubject | null>(null);
  useEffect(() => addEventListener(OPEN, (event) => setSubject((event as CustomEvent<DecisionSubject>).detail)), []);
  return subject && <DecisionForm subject={subject} onClose={() => setSubject(null)} />;
}
