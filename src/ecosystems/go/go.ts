import { z } from 'zod';
import { parseJson } from '../../common/text.js';
import { GUEST } from '../../guest/protocol.js';
import type { Ecosystem, SuiteOutput } from '../ecosystem.js';
import { testsFor } from '../runner.js';
import { buildCache } from './build-cache.js';
import { canaries } from './canaries.js';
import { detector } from './detection.js';
import { exercises } from './exercises.js';
import { grammar } from './grammar.js';
import { runnerFiles } from './runner-files.js';
import { toolchain } from './toolchain.js';
import { RUNNERS } from './runners.js';

const MOST_EVENTS = 200;
const outputSchema = z.object({ Output: z.string() });

/** The compiler's words go to the log, and from Go 1.24 into the report. A panic in `init` is output of no test. */
function loadErrorIn({ log, report }: SuiteOutput): string | undefined {
  let printed = '';
  let events = 0;
  for (const [line] of report.matchAll(/^\{"(?!.{0,1000}"Test":).*/gm)) {
    printed += outputSchema.safeParse(parseJson(line)).data?.Output ?? '';
    if (++events === MOST_EVENTS) break;
  }
  const compiled = /^(?:# \S.*\n)?\S+\.go:\d+:\d+: .*(?:\n(?:\S+\.go:|\t).*){0,30}/m.exec(`${log}\n${printed}`);
  return (compiled ?? /^panic: .*\n\ngoroutine \d.*(?:\n.+){0,8}/m.exec(printed))?.[0];
}

export const go: Ecosystem = {
  extensions: ['go'],
  tools: {
    inSetup: { GOBIN: `${GUEST.deps}/bin` },
    homes: [{ name: 'GOMODCACHE', folder: 'go', offline: { GOPROXY: 'off' } }],
    kept: ['**/{vendor,go.sum}'],
    folders: { packages: ['vendor'] },
  },
  sweBench: {
    testsOf: ({ script, hidden }) =>
      /\bgo test\b/.test(script) || hidden.some((file) => file.endsWith('_test.go'))
        ? testsFor(RUNNERS.go, hidden)
        : undefined,
  },
  dependencyFiles: ['**/go.{mod,sum}'],
  detector,
  toolchains: [toolchain],
  exercises,
  buildCache,
  grammar,
  canaries,
  loadErrorIn,
  runnerFiles,
  testSyntax: {
    named: /func (Test\w*)/,
    declaration: /\bfunc Test[A-Z_]/,
    assertion: /\b(?:assert|require)\.[A-Z]\w*\(|\bt\.(?:Error|Fatal)f?\(/,
    skipsFromInside: /(?<![\w.])t\.Skip\w*\(/,
    skipsFile: /^\/\/(?:go:build| \+build) /,
  },
};
