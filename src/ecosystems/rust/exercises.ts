import { parse, stringify } from 'smol-toml';
import { z } from 'zod';
import { listSome } from '../../common/text.js';
import { edited, withFiles } from '../../repo/task-file.js';
import { type ExerciseLanguage, holding, namesOf, textOf } from '../exercises.js';
import { testsFor } from '../runner.js';
import { CARGO_HOSTS } from './hosts.js';
import { RUNNERS } from './runners.js';

const cargoSchema = z.looseObject({ dependencies: z.record(z.string(), z.unknown()).default({}) });

export const exercises: ExerciseLanguage = {
  name: 'rust',
  extension: '.rs',
  manifest: 'Cargo.toml',
  testPaths: ['tests/**'],
  libraries: 'Use only the standard library and the crates that Cargo.toml lists.',
  ignored: 'target/\nCargo.lock\n',
  adapt: ({ repo, tests, meta, note }) => {
    const own = cargoSchema.parse(parse(textOf(repo, 'Cargo.toml') ?? ''));
    const { dependencies } = cargoSchema.parse(parse(textOf(meta, '.meta/Cargo-example.toml') ?? ''));
    const added = Object.keys(dependencies).filter((name) => !(name in own.dependencies));
    const manifest = { ...own, dependencies: { ...dependencies, ...own.dependencies } };
    if (added.length > 0)
      note(`Cargo.toml also lists ${added.join(', ')}, which the example needs: a trial can fetch nothing.`);
    const bonus = holding(tests, /#\[cfg\(feature\b/);
    if (bonus.length > 0) note(`The tests of optional features in ${listSome(bonus)} stay off, as with Aider.`);
    const setup = {
      commands: ['cargo fetch'],
      allow: CARGO_HOSTS,
    };
    return {
      repo: withFiles(repo, added.length > 0 ? [{ path: 'Cargo.toml', content: `${stringify(manifest)}\n` }] : []),
      tests: tests.map((file) =>
        edited(file, (text) => text.replace(/^[ \t]*#\[ignore\b[^\]\n]*\][ \t]*(\r?\n)?/gm, '')),
      ),
      settings: {
        ...(Object.keys(manifest.dependencies).length > 0 && { setup }),
        tests: testsFor(RUNNERS.cargo, namesOf(tests, /^tests\/[^/]+\.rs$/)),
      },
    };
  },
};
