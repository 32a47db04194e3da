// A trial's record in words, for its summary and for a comparison.
import type { TrialRecord } from '../../../bundle/trial-schema.js';
import { describeAgent, describeGpuUse, describeModel, describeSampling } from '../../../report/wording.js';
import { count, formatCount, formatGiB, formatSpan, formatTime, join } from '../format.js';
import type { Trial } from './use-trial.js';

/** Every record gives the same labels. A value is empty where there is nothing to say. */
export function factsOf(record: TrialRecord, trial: Trial): [label: string, value: string][] {
  const { process, timing, tokens, providerError, patch } = record;
  const details = trial.details.gap ? null : trial.details.value;
  const agent = trial.run.run.agents.find(({ name }) => name === record.agent);
  const model = trial.run.run.models.find(({ key }) => key === record.model);
  const ifModel = (text: string): string => (record.model === null ? '' : text);
  const ending = process.signal
    ? `Killed by ${process.signal}`
    : process.exitCode === null
      ? 'No exit was seen'
      : `Exit code ${process.exitCode}`;
  return [
    [
      'Started',
      join(formatTime(record.startedAt), `on ${record.host}`, record.attempt > 1 && `attempt ${record.attempt}`),
    ],
    ['Agent', agent ? describeAgent(agent) : record.agent],
    ['Model', model ? describeModel(model, record.server) : 'None'],
    ['Sampling', describeSampling(record) ?? ''],
    ['Process', join(ending, process.timedOut && 'timed out', process.oomKilled && 'out of memory')],
    [
      'Time',
      join(
        `${formatSpan(record.agentMs)} (model ${formatSpan(timing.modelMs)}, tools and agent ${formatSpan(timing.toolsMs)})`,
        timing.lostToProviderMs > 0 && `and ${formatSpan(timing.lostToProviderMs)} lost to the provider`,
      ),
    ],
    ['Work', ifModel(join(count(record.turns, 'turn'), count(record.toolCalls, 'tool call')))],
    [
      'Tokens',
      ifModel(
        `${formatCount(tokens.prompt)} in, ${formatCount(tokens.completion)} out${tokens.estimated ? ' (estimated)' : ''}`,
      ),
    ],
    [
      'Speed',
      join(
        timing.firstTokenMs !== null && `First token after ${formatSpan(timing.firstTokenMs)}`,
        timing.tokensPerSecond !== null && `${timing.tokensPerSecond} tokens/s`,
      ),
    ],
    ['Tools used', details?.tools.used.join(', ') ?? ''],
    [
      'Provider',
      providerError
        ? `${count(providerError.count, 'failed request')}; the last: ${details?.providerError ?? providerError.kind}`
        : '',
    ],
    ['Patch', `${count(patch.files, 'file')}, +${formatCount(patch.added)} −${formatCount(patch.removed)}`],
    ['GPU', record.gpu ? describeGpuUse(record.gpu, trial.run.run, formatGiB) : 'None was sampled'],
    ['Reached', record.reached.join(', ')],
  ];
}
