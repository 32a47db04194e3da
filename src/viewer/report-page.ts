// A bundle's report.html: the viewer with one run inside it, for a browser with no server and no network.
import path from 'node:path';
import { rankTrials } from '../stats/summary.js';
import { ContentReader } from '../bundle/content.js';
import { RUN_FILES } from '../bundle/layout.js';
import { isCounted } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import { recipientsOf } from '../bundle/run-schema.js';
import { writeAtomically } from '../bundle/writer.js';
import { MiB } from '../common/units.js';
import { reasonsAddress, runAddress, trialAddress } from './addresses.js';
import type { Gap } from './documents.js';
import { ContentFilter, type ContentLimits } from './content-filter.js';
import { dataBlock, renderPage } from './page.js';
import { reasonsDocument, runDocument } from './run-document.js';
import { trialDocument } from './trial-document.js';

const CONTENT_LIMITS: ContentLimits = {
  fileBytes: 2 * MiB,
  logChars: 16_000,
  patchChars: 120_000,
  timelineChars: 300_000,
  partChars: 6000,
};
/** Trials are added until either is reached. The others keep their row in every table and chart. */
const MOST_TRIALS = 300;
const MOST_CHARS = 8_000_000;

async function trialBlocks(bundle: Bundle, runId: string, filter: ContentFilter): Promise<string[]> {
  // A reviewer looks at the agent's failures first.
  const worstFirst = rankTrials(bundle.trials)
    .reverse()
    .sort((a, b) => Number(isCounted(b.outcome)) - Number(isCounted(a.outcome)))
    .sort((a, b) => Number(a.outcome === 'accepted') - Number(b.outcome === 'accepted'));
  const blocks: string[] = [];
  let left = MOST_CHARS;
  for (const { id } of worstFirst.slice(0, MOST_TRIALS)) {
    const block = dataBlock(trialAddress(runId, id), await trialDocument(bundle, id, filter));
    left -= block.length;
    if (left < 0) break;
    blocks.push(block);
  }
  return blocks;
}

/** Writes report.html again. It holds metadata only without `content`, and always in an encrypted bundle. */
export async function writeReportPage(bundle: Bundle, { content = true } = {}): Promise<void> {
  const isEncrypted = recipientsOf(bundle.run).length > 0;
  const closed: Gap | null = isEncrypted ? { gap: 'encrypted' } : content ? null : { gap: 'withheld' };
  const filter = new ContentFilter(bundle, closed ?? (await ContentReader.open()), CONTENT_LIMITS);
  const run = await runDocument(bundle, filter);
  const blocks = [
    dataBlock(runAddress(run.id), run),
    dataBlock(reasonsAddress(run.id), await reasonsDocument(bundle, filter)),
    ...(await trialBlocks(bundle, run.id, filter)),
  ];
  const { html } = renderPage({ mode: 'file', runId: run.id, metadataOnly: closed !== null }, blocks);
  await writeAtomically(path.join(bundle.runDir, RUN_FILES.report), html);
}
