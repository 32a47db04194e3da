// Which setup to choose, how sure that is, what each costs, and why the others fail.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatCost } from '../../../common/units.js';
import type { Rival, Standing } from '../../../report/choice.js';
import type { RunDocument, ShownSetup } from '../../documents.js';
import { count, formatEnergyPerAccepted, formatGiB, formatPercent, formatSpan, inWords, join } from '../format.js';
import { Badge, SetupName } from '../parts/badges.js';
import { More, type Tone } from '../parts/blocks.js';
import { Icon } from '../parts/icon.js';
import { runLink, trialLink } from '../route.js';

const FIRST_RIVALS = 4;
const TONES: Partial<Record<Standing, Tone>> = { best: 'good', equal: 'good', ahead: 'info', beaten: 'bad' };

function signedPoints(share: number): string {
  const points = Math.round(Math.abs(share) * 100);
  return (points === 0 ? '' : share > 0 ? '+' : '−') + count(points, 'point');
}

function costOf(setup: ShownSetup): string {
  const { msPerAccepted: ms, energyJPerAccepted: joules, costPerAccepted: cost = null } = setup;
  return join(
    ms !== null && formatSpan(ms),
    joules !== null && formatEnergyPerAccepted(setup),
    cost !== null && `price ${formatCost(cost)}`,
  );
}

function RivalRow({ run, rival: { name, standing, lead } }: { run: RunDocument; rival: Rival }): VNode {
  const setup = run.setups.find((one) => one.name === name);
  const cause = run.causes.find((one) => one.setup === name);
  const cost = setup && costOf(setup);
  const elsewhere = !setup?.counted && standing !== 'not_judged' && 'From earlier runs';
  return (
    <li>
      <div>
        <a href={runLink(run.id, 'trials', { setup: name })} data-row>
          <SetupName run={run} name={name} />
        </a>
        <p class="hint">
          {elsewhere ||
            join(setup && `${setup.accepted} of ${setup.counted} accepted`, setup?.served && `served ${setup.served}`)}
        </p>
      </div>
      <div>
        {standing !== 'alone' && <Badge tone={TONES[standing]}>{inWords(standing)}</Badge>}
        {lead && <p class="hint">{`${signedPoints(-lead.difference)} on ${count(lead.tasks, 'task')}`}</p>}
      </div>
      <div>
        {cost}
        <p class="hint">
          {join(cost && 'per accepted trial', setup?.peakVramMiB ? `${formatGiB(setup.peakVramMiB)} VRAM` : null)}
        </p>
      </div>
      <div>
        {cause && <a href={trialLink(run.id, cause.example)}>{`${formatPercent(cause.share)} ${cause.text}`}</a>}
        {cause && <p class="hint">{cause.cure ?? 'its commonest failure'}</p>}
        {setup?.acceptance === 1 && <span class="muted">No trial failed</span>}
      </div>
    </li>
  );
}

export function Answer({ run }: { run: RunDocument }): VNode {
  const [most, setMost] = useState(FIRST_RIVALS);
  const { verdict, headline, lead, sentences, rivals } = run.choice;
  const tone = verdict === 'undecided' ? 'info' : 'good';
  return (
    <section class="card answer" aria-label="Answer">
      <div class={`verdict ${tone}`}>
        <span class={`mark ${tone}`}>
          <Icon name={verdict === 'undecided' ? 'info' : 'check'} />
        </span>
        <h2>{run.state === 'complete' ? headline : `${headline} (so far)`}</h2>
        <p>{sentences.join(' ')}</p>
        {lead && <span class="value">{signedPoints(lead.difference)}</span>}
      </div>
      <ul class="rivals">
        {rivals.slice(0, most).map((rival) => (
          <RivalRow key={rival.name} run={run} rival={rival} />
        ))}
      </ul>
      {rivals.length > most && <More onClick={() => setMost(Infinity)}>Show all {rivals.length} setups</More>}
    </section>
  );
}
