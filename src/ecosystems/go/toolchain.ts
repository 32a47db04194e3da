import { homedir } from 'node:os';
import { LIMITS, textOrNothing } from '../../common/limited-read.js';
import { ANY, type Toolchain, answerOf, entriesIn } from '../toolchain.js';

export const toolchain: Toolchain = {
  name: 'go',
  usedBy: /(?<![\w./-])go (?:test|build|vet|run|mod|generate|install)\b/,
  candidates: async () => [
    ...[await answerOf('go', 'env', 'GOROOT'), '/usr/local/go', '/usr/lib/go'],
    ...entriesIn(`${homedir()}/sdk`),
  ],
  versionIn: (folder) => /^go([\d.]*\d)/.exec(textOrNothing(`${folder}/VERSION`, LIMITS.log))?.[1],
  parts: ['bin', 'lib', 'pkg', 'src', 'go.env', 'VERSION'],
  image: { name: 'golang', anyTag: '1', folder: '/usr/local/go' },
};

/** Before 1.21, the `go` line of a go.mod held no compiler to anything. */
export function versionAskedBy(goMod: string): string {
  const [, version = ANY, minor] = /^toolchain go(1\.(\d+))/m.exec(goMod) ?? /^go (1\.(\d+))/m.exec(goMod) ?? [];
  return Number(minor) >= 21 ? version : ANY;
}
