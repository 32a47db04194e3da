// A trial's logs as one list of steps, with the GPU's samples on the same clock.
import path from 'node:path';
import { groupBy } from '../../batch/statistics.js';
import { TRIAL_FILES } from '../../bundle/layout.js';
import { eventLineSchema, networkLineSchema, parseLines } from '../../bundle/log-schemas.js';
import { readBundleText } from '../../bundle/reader.js';
import type { RunRecord } from '../../bundle/run-schema.js';
import { readTranscript } from '../../bundle/transcript.js';
import { InputError } from '../../common/errors.js';
import { parseJson } from '../../common/text.js';
import { gpuSampleSchema } from '../../telemetry/gpu-schema.js';
import type { Gap, GpuTrack, Step, Timeline } from './documents.js';
import type { Lens } from './lens.js';
import { eventStep, networkStep, transcriptSteps } from './steps.js';

/** A part of a step is never cut shorter than this, however many steps there are. */
const SHORTEST_PART = 400;

function gpuTracks(dir: string, run: RunRecord): GpuTrack[] {
  let log = '';
  try {
    log = readBundleText(path.join(dir, TRIAL_FILES.gpu)) ?? '';
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  return [...groupBy(parseLines(log, gpuSampleSchema), ({ uuid }) => uuid)].map(([uuid, samples]) => {
    const { name = uuid, vramTotalMiB = null, powerLimitW = null } = run.gpus.find((gpu) => gpu.uuid === uuid) ?? {};
    return {
      ...{ name, vramTotalMiB, powerLimitW },
      atMs: samples.map(({ time }) => Date.parse(time)),
      utilizationPct: samples.map((sample) => sample.utilizationPct),
      vramUsedMiB: samples.map((sample) => sample.vramUsedMiB),
      powerW: samples.map((sample) => sample.powerW),
    };
  });
}

/** The last line of a log that still grows may be unfinished, so only whole lines count. */
const wholeLines = (log: string): string[] => log.split('\n').slice(0, -1).filter(Boolean);

export async function readTimeline(dir: string, run: RunRecord, lens: Lens): Promise<Timeline> {
  const gaps: [string, Gap][] = [];
  const read = async (name: string): Promise<string> => {
    const log = await lens.text(path.join(dir, name));
    if (log.gap === undefined) return log.value;
    gaps.push([name, log]);
    return '';
  };
  const [model, events, network] = [
    await read(TRIAL_FILES.model),
    await read(TRIAL_FILES.events),
    await read(TRIAL_FILES.network),
  ];
  const lines = [
    ...parseLines(events, eventLineSchema).map(eventStep),
    ...parseLines(network, networkLineSchema).map(networkStep),
  ];
  const damagedLines =
    Math.max(0, wholeLines(events).length + wholeLines(network).length - lines.length) +
    wholeLines(model).filter((line) => parseJson(line) === undefined).length;
  const drafts = [...readTranscript(model).flatMap(transcriptSteps), ...lines].sort((a, b) => a.atMs - b.atMs);

  const gpus = gpuTracks(dir, run);
  const start = Math.min(drafts[0]?.atMs ?? Infinity, ...gpus.map(({ atMs }) => atMs[0] ?? Infinity));
  const { partChars, timelineChars } = lens.room;
  const most = Math.max(SHORTEST_PART, Math.min(partChars, Math.floor(timelineChars / Math.max(1, drafts.length))));
  const steps = drafts.map(({ id, resultId, source, kind, isProblem, title, note, atMs, endMs, parts }): Step => {
    const shown = parts
      .filter(({ text }) => text.trim())
      .map((part) => Object.assign(part, lens.excerpt(part.text, most)));
    [title, note] = [lens.line(title), note ? lens.line(note) : undefined];
    return {
      id,
      resultId,
      source,
      kind,
      isProblem,
      title,
      note,
      atMs: atMs - start,
      endMs: endMs && endMs - start,
      parts: shown,
    };
  });
  return { steps, gaps, damagedLines, gpus: gpus.map((gpu) => ({ ...gpu, atMs: gpu.atMs.map((at) => at - start) })) };
}
