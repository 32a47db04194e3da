// What was tested, with what, and under which limits.
import type { VNode } from 'preact';
import { describeAgent, describeModel } from '../../../report/wording.js';
import type { RunDocument } from '../../documents.js';
import { count, formatGiB } from '../format.js';
import { Badge } from '../parts/badges.js';
import { Card, type Fact, Facts, Notice, Table, gapSentence } from '../parts/blocks.js';
import { BoundaryTable } from '../parts/boundaries.js';

const quoted = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function Conditions({ run }: { run: RunDocument }): VNode {
  const { versions, host, gpus, engine, boundaries, tasks, agents, models } = run.run;
  const { commandLine, warnings } = run;
  const facts: Fact[] = [
    [
      'Command',
      commandLine.gap ? (
        <span class="muted">{gapSentence('It', commandLine)}</span>
      ) : (
        <code>{commandLine.value.map(quoted).join(' ')}</code>
      ),
    ],
    [
      'Versions',
      `trialbox ${versions.trialbox}, Node ${versions.node}, ${engine.name === 'none' ? 'no sandbox' : `${engine.name} ${engine.version}`}`,
    ],
    [
      'Host',
      `${host.name}: ${host.cpu}, ${count(host.cores, 'core')}, ${formatGiB(host.memoryBytes / 2 ** 20)}, ${host.os}`,
    ],
    ['GPU', gpus.map(({ name, vramTotalMiB }) => `${name} (${formatGiB(vramTotalMiB)})`).join(', ') || 'None found'],
    ...agents.map((agent): Fact => ['Agent', describeAgent(agent)]),
    ...models.map((model): Fact => ['Model', describeModel(model, null)]),
    ['Content went to', run.sentTo.join(', ') || 'No host'],
  ];
  return (
    <>
      {(warnings.gap ? [gapSentence('A warning of this run', warnings)] : warnings.value).map((warning) => (
        <Notice tone="warn">{warning}</Notice>
      ))}
      <div class="columns lopsided">
        <Card title="How it ran">
          <Facts facts={facts} />
        </Card>
        <Card title="Limits">
          <Facts facts={run.limits} />
        </Card>
      </div>
      {engine.name !== 'none' && (
        <>
          <Card
            title="Boundaries"
            hint={`Probed on ${boundaries.engine} before the run. Each trial has its own probe too.`}
          >
            <BoundaryTable {...boundaries} />
          </Card>
          <Card title="Tasks">
            <Table columns={['Task', 'Classification', 'Reference fix', 'Planted tests', 'Image', 'Digest']}>
              {tasks.map(({ id, classification, checked, canaries, image, digest }) => (
                <tr>
                  <th scope="row">{id}</th>
                  <td>
                    <Badge tone={classification === 'confidential' ? 'warn' : 'plain'}>{classification}</Badge>
                  </td>
                  <td>{checked ? 'Yes' : 'No, so it is unchecked'}</td>
                  <td>{canaries ? 'Yes' : 'No'}</td>
                  <td title={image.id}>{image.name}</td>
                  <td class="id" title={digest}>
                    {digest.slice(0, 16)}
                  </td>
                </tr>
              ))}
            </Table>
          </Card>
        </>
      )}
    </>
  );
}
