import { decodeEntities } from '../../common/xml.js';
import type { Ecosystem, SuiteOutput } from '../ecosystem.js';
import { canaries } from './canaries.js';
import { runnerFiles } from './runner-files.js';
import { wildcards } from './wildcards.js';

const LAST_LINES = 12;

/** A traceback ends with its cause. */
function loadErrorIn({ log, report }: SuiteOutput): string | undefined {
  const ofPytest = /<error message="collection failure">([^<]*)/.exec(report)?.[1];
  const error =
    (ofPytest && decodeEntities(ofPytest)) ??
    /^ImportError: Failed to import test module: (?:(?!\n\n\n)[^]){0,20000}/m.exec(report + log)?.[0] ??
    /^E? {0,9}File ".{1,500}", line \d+\n(?:.*\n){1,3}?E? {0,9}(?:Syntax|Indentation|Tab)Error: .*/m.exec(
      report + log,
    )?.[0];
  return error?.trimEnd().split('\n').slice(-LAST_LINES).join('\n');
}

export const python: Ecosystem = {
  canaries,
  wildcards,
  loadErrorIn,
  runnerFiles,
  litter: ['**/{__pycache__,.pytest_cache,.mypy_cache}', '**/*.{pyc,pyo}'],
  testSyntax: {
    declaration: /\bdef test/,
    assertion: /\bassert[A-Z_]\w*\s*\(|^[ \t]*assert\s|\bpytest\.raises\(/,
    skipDecorator: /@(?:unittest\.)?(?:skip|expectedFailure)|\bmark\.(?:skip|xfail)/,
    definition: /(?:def|async def|class)\b/,
    skipsFromInside: /(?<![\w.])(?:self\.skipTest|pytest\.skip)\(/,
  },
};
