import { decodeEntities } from '../../common/xml.js';
import type { Ecosystem, SuiteOutput } from '../ecosystem.js';
import { buildCache } from './build-cache.js';
import { canaries } from './canaries.js';
import { detector } from './detection.js';
import { example } from './example.js';
import { exercises } from './exercises.js';
import { grammar } from './grammar.js';
import { runnerFiles } from './runner-files.js';
import { scriptInstalls } from './script-installs.js';
import { sweBench } from './swe-bench.js';
import { tools } from './tools.js';
import { wildcards } from './wildcards.js';

const LAST_LINES = 12;

/** pytest lists its own frames first, and marks the error's lines with an E. */
function lastFrameIn(traceback: string): string {
  const lines = traceback.split('\n');
  const error = lines.findLastIndex((line) => !line.startsWith('E') && line.trim() !== '');
  return lines.slice(Math.max(0, error - 1)).join('\n');
}

/** A traceback ends with its cause. */
function loadErrorIn({ log, report }: SuiteOutput): string | undefined {
  const ofPytest = /<error message="collection failure">([^<]*)/.exec(report)?.[1];
  const error =
    (ofPytest && lastFrameIn(decodeEntities(ofPytest))) ??
    /^ImportError: Failed to import test module: (?:(?!\n\n\n)[^]){0,20000}/m.exec(report + log)?.[0] ??
    /^E? {0,9}File ".{1,500}", line \d+\n(?:.*\n){1,3}?E? {0,9}(?:Syntax|Indentation|Tab)Error: .*/m.exec(
      report + log,
    )?.[0];
  return error?.trimEnd().split('\n').slice(-LAST_LINES).join('\n');
}

export const python: Ecosystem = {
  extensions: ['py'],
  tools,
  example,
  sweBench,
  scriptInstalls,
  dependencyFiles: ['**/{pyproject.toml,setup.py,setup.cfg,uv.lock,poetry.lock,*requirements*.txt,requirements/*.txt}'],
  detector,
  exercises,
  buildCache,
  rebuild: { folders: ['__pycache__'] },
  grammar,
  canaries,
  wildcards,
  loadErrorIn,
  runnerFiles,
  litter: ['**/{__pycache__,.pytest_cache,.mypy_cache}', '**/*.{pyc,pyo}'],
  testSyntax: {
    named: /(?:async )?def (test\w*)/,
    declaration: /\bdef test/,
    assertion: /\bassert[A-Z_]\w*\s*\(|^[ \t]*assert\s|\bpytest\.raises\(/,
    skipDecorator: /@(?:unittest\.)?(?:skip|expectedFailure)|\bmark\.(?:skip|xfail)/,
    definition: /(?:def|async def|class)\b/,
    skipsFromInside: /(?<![\w.])(?:self\.skipTest|pytest\.skip)\(/,
  },
};
