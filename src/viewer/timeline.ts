// A trial's logs as one list of steps, with the GPU's samples on the same clock.
import path from 'node:path';
import type { z } from 'zod';
import { groupBy } from '../stats/statistics.js';
import { type Numbered, parseLines, parseLog, readBundleText } from '../bundle/documents.js';
import { TRIAL_FILES } from '../bundle/layout.js';
import { eventLineSchema, modelLineSchema, networkLineSchema } from '../bundle/log-schemas.js';
import { NO_ENGINE, type RunRecord } from '../bundle/run-schema.js';
import { transcriptOf } from '../bundle/transcript.js';
import { InputError } from '../common/errors.js';
import { gpuSampleSchema } from '../telemetry/gpu-schema.js';
import type { Gap, GpuTrack, Step, Timeline } from './documents.js';
import type { ContentFilter } from './content-filter.js';
import { type TimelineFacts, type RawStep, eventStep, networkStep, transcriptSteps } from './steps.js';

/** A part of a step is never cut shorter than this, however many steps there are. */
const SHORTEST_PART = 400;
/** From this length on, a page opens markedly sooner without the agent's claims. */
const LONG_EVENT_LOG = 200_000;
/** A whole line of the agent's. One that is cut short, or runs into the harness's next, must still count as damaged. */
const CLAIM = /^\{"time":"[^"\n]*","source":"agent",(?![^\n]*"source":"harness")[^\n]*\}$/gm;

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
      name,
      vramTotalMiB,
      powerLimitW,
      atMs: samples.map(({ time }) => Date.parse(time)),
      utilizationPct: samples.map((sample) => sample.utilizationPct),
      vramUsedMiB: samples.map((sample) => sample.vramUsedMiB),
      powerW: samples.map((sample) => sample.powerW),
    };
  });
}

/** Cuts and masks each step, and counts its times from `startMs`. Empty and false fields are not sent. */
function finish(rawSteps: readonly RawStep[], startMs: number, filter: ContentFilter): Step[] {
  const { partChars, timelineChars } = filter.limits;
  const most = Math.max(SHORTEST_PART, Math.min(partChars, Math.floor(timelineChars / Math.max(1, rawSteps.length))));
  // Thousands of steps share a few titles.
  const titles = new Map([...new Set(rawSteps.map(({ title }) => title))].map((title) => [title, filter.line(title)]));
  return rawSteps.map(({ id, resultId, source, kind, isProblem, title, note, atMs, endMs, parts }) => ({
    id,
    resultId,
    source,
    kind,
    isProblem: isProblem || undefined,
    title: titles.get(title) ?? '',
    note: note ? filter.line(note) : undefined,
    atMs: atMs - startMs,
    endMs: endMs && endMs - startMs,
    parts: parts
      .filter(({ text }) => /\S/.test(text))
      .map(({ label, text: whole, isCode, isResult }) => {
        const { text, cut } = filter.excerpt(whole, most);
        return { label, text, cut: cut || undefined, isCode, isResult };
      }),
  }));
}

/** With `claimsCanWait`, a long log of claims is left out if the model's calls tell the story. */
export async function readTimeline(
  dir: string,
  run: RunRecord,
  filter: ContentFilter,
  claimsCanWait: boolean,
): Promise<Timeline> {
  const gaps: [string, Gap][] = [];
  let damagedLines = 0;
  let lacksClaims = false;
  const read = async <T extends object>(
    name: string,
    schema: z.ZodType<T>,
    prefilter: (log: string) => string = String,
  ): Promise<Numbered<T>[]> => {
    const log = await filter.text(path.join(dir, name));
    if (log.gap) {
      gaps.push([name, log]);
      return [];
    }
    const { entries, damaged } = parseLog(prefilter(log.value), schema);
    // The last line of a log that still grows may be unfinished.
    const isCutShort = damaged.length > 0 && damaged.at(-1) === log.value.split('\n').length;
    damagedLines += damaged.length - Number(isCutShort);
    return entries;
  };
  const conversation = transcriptOf(await read(TRIAL_FILES.model, modelLineSchema));
  const replies = conversation.filter((step) => step.role === 'model');
  const withoutClaims = (log: string): string => {
    lacksClaims = claimsCanWait && log.length > LONG_EVENT_LOG && replies.length > 0;
    // Empty lines keep the numbers of the others.
    return lacksClaims ? log.replace(CLAIM, '') : log;
  };
  const events = await read(TRIAL_FILES.events, eventLineSchema, withoutClaims);
  const facts: TimelineFacts = {
    isRedacted: filter.level === 'redacted',
    end:
      events.find((event) => event.type === 'stopped') ??
      events.findLast((event) => event.type === 'agent_ended') ??
      null,
    lastTurnAt: replies.findLast(({ hadTools, calls }) => hadTools || calls.length > 0)?.line,
  };
  const rawSteps = [
    conversation.flatMap((step) => transcriptSteps(step, facts)),
    events.map(eventStep),
    // A deployed agent's connections are out of sight.
    run.engine.name === NO_ENGINE ? [] : (await read(TRIAL_FILES.network, networkLineSchema)).map(networkStep),
  ]
    .flat()
    .sort((a, b) => a.atMs - b.atMs);

  const gpus = gpuTracks(dir, run);
  const start = Math.min(rawSteps[0]?.atMs ?? Infinity, ...gpus.map(({ atMs }) => atMs[0] ?? Infinity));
  const steps = finish(rawSteps, start, filter);
  return {
    steps,
    lacksClaims,
    isRedacted: facts.isRedacted,
    gaps,
    damagedLines,
    gpus: gpus.map((gpu) => ({ ...gpu, atMs: gpu.atMs.map((at) => at - start) })),
  };
}
