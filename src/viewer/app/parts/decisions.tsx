// What people decided.
import type { VNode } from 'preact';
import type { Decision } from '../../../bundle/decisions.js';
import { type RunDocument, type TrialRow } from '../../documents.js';
import { count, formatScore, formatTime, trialName } from '../format.js';
import { trialLink } from '../route.js';
import { DecisionBadge, OutcomeBadge } from './badges.js';
import { Notice, Table } from './blocks.js';

export interface DecisionSubject {
  run: RunDocument;
  /** Null for the whole run. */
  trial: string | null;
}

export function standing({ run, trial }: DecisionSubject): Decision | undefined {
  if (trial !== null) return run.trials.find(({ id }) => id === trial)?.decision;
  return run.decision ? run.decisions.findLast((decision) => decision.trial === null) : undefined;
}

export function DamagedDecisions({ run: { damagedDecisions: lines } }: { run: RunDocument }): VNode | null {
  return lines.length === 0 ? null : (
    <Notice tone="warn">
      <strong>{`decisions.jsonl has ${count(lines.length, 'damaged line')} (${lines.slice(0, 10).join(', ')}).`}</strong>{' '}
      What was decided there does not count, so an earlier decision may stand in its place. Restore the file from a
      copy, or decide again.
    </Notice>
  );
}

export function StandingDecision(subject: DecisionSubject): VNode | null {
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

function SubjectCells({ run, trial, row }: DecisionSubject & { row: TrialRow | undefined }): VNode {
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
    <Table stacks columns={['Time', 'On', 'Measured', 'Decision', 'Author', { title: 'Reason', class: 'wide' }]}>
      {decisions.toReversed().map((one) => (
        <tr class={stands(one) ? '' : 'muted'}>
          <td>{formatTime(one.time)}</td>
          <SubjectCells run={run} trial={one.trial} row={rows.get(one.trial ?? '')} />
          <td>
            {stands(one) ? (
              <DecisionBadge {...one} />
            ) : one.decision === 'withdraw' ? (
              'Withdrawn'
            ) : (
              `${one.decision}, no longer stands`
            )}
          </td>
          <td>{one.author}</td>
          <td class="wide">{one.reason}</td>
        </tr>
      ))}
    </Table>
  );
}
