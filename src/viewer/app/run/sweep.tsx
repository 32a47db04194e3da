// What each factor of a sweep does, and what each of its cells costs.
import { type VNode, h } from 'preact';
import { costPlots, plotsMeaning } from '../../../report/cost-plots.js';
import type { RunDocument } from '../../documents.js';
import { Card, Table, numeric } from '../parts/blocks.js';

export function Sweep({ run }: { run: RunDocument }): VNode | null {
  if (run.sweep === null) return null;
  const { columns, rows, meaning } = run.sweep;
  const plots = costPlots<VNode<object>>(run.setups, h);
  return (
    <>
      <Card title="Factors" hint={meaning}>
        <Table columns={columns.map(({ title, isNumber }) => (isNumber ? numeric(title) : title))}>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell, at) => (
                <td class={columns[at]?.isNumber ? 'number' : undefined}>{cell}</td>
              ))}
            </tr>
          ))}
        </Table>
      </Card>
      <Card title="Acceptance against cost" hint={plotsMeaning(run.run.gpus)}>
        <div class="body cost-plots">{plots}</div>
      </Card>
    </>
  );
}
