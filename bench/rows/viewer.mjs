// How long a view takes to open in Chromium: from going to its address until it is painted, with its charts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { readBundle } from '../../dist/bundle/reader.js';
import { findProgram } from '../../dist/common/find-program.js';
import { writeReportPage } from '../../dist/viewer/report-page.js';
import { figure } from '../findings.mjs';
import { writeMadeUpRun } from '../made-up-run.mjs';
import { MAIN } from '../measure.mjs';
import { Unavailable } from '../rounds.mjs';

/** @type {(browser: import('playwright-core').Browser, url: string, drawn: string) => Promise<number>} */
async function secondsToOpen(browser, url, drawn) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  await page.goto(url, { waitUntil: 'commit' });
  const ms = await page.evaluate(async (selector) => {
    const frame = () => new Promise(globalThis.requestAnimationFrame);
    while (!globalThis.document.querySelector(selector) && performance.now() < 60_000) await frame();
    await frame();
    return performance.now();
  }, drawn);
  await page.close();
  return ms / 1000;
}

/** Each try has a new server, which has read nothing yet. */
async function secondsFromServer(browser, runs, hash, drawn) {
  const server = spawn(process.execPath, [MAIN, 'view', '--runs', runs], { stdio: ['ignore', 'pipe', 'ignore'] });
  const ended = once(server, 'exit');
  try {
    const [link] = await Promise.race([once(server.stdout, 'data'), ended]);
    return await secondsToOpen(browser, `${String(link).trim()}#${hash}`, drawn);
  } finally {
    server.kill();
    await ended;
  }
}

/** @type {import('../main.mjs').Row} */
export async function viewer({ rounds = 5 }) {
  const executablePath = findProgram('chromium', process.env) ?? findProgram('chromium-browser', process.env);
  if (!executablePath) throw new Unavailable('This needs chromium on the PATH.');
  const runs = mkdtempSync(path.join(tmpdir(), 'trialbox-bench-'));
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  try {
    writeMadeUpRun(path.join(runs, 'wide'), { trials: 5000, events: 4 });
    const long = writeMadeUpRun(path.join(runs, 'long'), { trials: 25, events: 10_000 });
    const [bundle, page] = [readBundle(path.join(runs, 'wide')), path.join(runs, 'wide', 'report.html')];
    const startedAt = performance.now();
    await writeReportPage(bundle);
    const written = `${(statSync(page).size / 1e6).toFixed(1)} MB, written in ${((performance.now() - startedAt) / 1000).toFixed(2)} s`;
    const cases = [
      ['a run of 5,000 trials', 2, () => secondsFromServer(browser, runs, '/run/wide', 'canvas')],
      [`its report.html (${written})`, 2, () => secondsToOpen(browser, pathToFileURL(page).href, 'canvas')],
      [
        'a trial with 10,000 events',
        1,
        () => secondsFromServer(browser, runs, `/run/long/trial/${long}/timeline`, '.step'),
      ],
      [
        'the same, with its claims shown',
        null,
        () => secondsFromServer(browser, runs, `/run/long/trial/${long}/timeline?show=all`, '.step'),
      ],
    ];
    const lines = [];
    for (const [view, under, measure] of cases) {
      const seconds = [];
      while (seconds.length < rounds) seconds.push(await measure());
      lines.push(figure(`Opening ${view}`, seconds, { unit: 's', ...(under && { under }) }));
    }
    return lines;
  } finally {
    await browser.close();
    rmSync(runs, { recursive: true, force: true });
  }
}
