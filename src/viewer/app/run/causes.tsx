// Why each setup's trials failed, as `explain` has it.
import type { VNode } from 'preact';
import type { RunDocument } from '../../documents.js';
import { formatPercent } from '../format.js';
import { SetupName } from '../parts/badges.js';
import { Card, Table, numeric } from '../parts/blocks.js';
import { trialLink } from '../route.js';

export function Causes({ run }: { run: RunDocument }): VNode | null {
  if (run.causes.length === 0) return null;
  return (
    <Card
      title="Why trials failed"
      hint="One main cause for each failed trial, as a share of the setup's counted ones."
    >
      <Table stacks columns={['Setup', numeric('Share'), { title: 'Cause', class: 'wide' }]}>
        {run.causes.map(({ setup, share, text, cure, example }, at) => (
          <tr class="tight">
            <th scope="row">{setup !== run.causes[at - 1]?.setup && <SetupName run={run} name={setup} />}</th>
            <td class="share">{formatPercent(share)}</td>
            <td class="wide">
              <a href={trialLink(run.id, example)}>{text}</a>
              {cure && <div class="hint">{cure}</div>}
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
