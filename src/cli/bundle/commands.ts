// The commands that work on stored runs.
import { type Command, Option } from 'commander';
import { RUN, define, identityOption, runsOption } from '../shared/define.js';
import { wholeNumber } from '../shared/flags.js';

const publicKeyOption = (): Option =>
  new Option('--public-key <file>', 'require a signature by this Ed25519 key, from OpenSSH or in PEM');

function addChecking(bundle: Command): void {
  define(bundle, {
    name: 'verify',
    summary: 'name every changed, missing or added file, and work the scores out again',
    example: 'bundle verify latest --public-key signer.pub',
    load: async () => (await import('./verify.js')).verify,
  })
    .argument('<run>', RUN)
    .addOption(publicKeyOption())
    .addOption(identityOption())
    .addOption(runsOption());

  define(bundle, {
    name: 'sign',
    summary: 'sign a run, and the decisions made so far, with your own key',
    example: 'bundle sign latest --key ~/.ssh/id_ed25519',
    load: async () => (await import('./sign.js')).sign,
  })
    .argument('<run>', RUN)
    .option('--key <file>', 'an Ed25519 private key, from OpenSSH or in PEM (default: signing.key)')
    .addOption(identityOption())
    .addOption(runsOption());
}

function addSharing(bundle: Command): void {
  const levels = ['metadata', 'redacted', 'full'];
  const formats = ['archive', 'prometheus', 'atif', 'swe-bench'];
  define(bundle, {
    name: 'export',
    summary: 'write a run for someone else, and say what that holds',
    example: 'bundle export latest --level metadata --out run.tar.gz',
    load: async () => (await import('./export.js')).exportBundle,
  })
    .argument('<run>', RUN)
    .addOption(
      new Option('--level <level>', 'how much it holds (default: the least that the format can)').choices(levels),
    )
    .addOption(new Option('--format <format>', 'default: prometheus for a .prom file, or archive').choices(formats))
    .requiredOption('--out <file>', 'where to write it; for atif, a new folder')
    .option('--key <file>', 'sign the archive with this private key')
    .option('--setup <agent[/model]>', 'for atif and swe-bench: only this setup')
    .option('--repetition <n>', 'for atif and swe-bench: only this repetition', wholeNumber)
    .addOption(identityOption())
    .addOption(runsOption());

  define(bundle, {
    name: 'import',
    summary: 'check an exported run, and add it to your runs',
    example: 'bundle import run.tar.gz --runs received',
    load: async () => (await import('./import.js')).importBundle,
  })
    .argument('<archive>', 'a .tar.gz from "bundle export"')
    .option('--max-size <size>', 'the most that it may unpack to (default: 100 times its size, within 256MiB and 8GiB)')
    .addOption(publicKeyOption())
    .addOption(identityOption())
    .addOption(runsOption());

  define(bundle, {
    name: 'prune',
    summary: 'remove content that is past its retention period; metadata and decisions stay',
    example: 'bundle prune --dry-run',
    load: async () => (await import('./prune.js')).prune,
  })
    .argument('[runs...]', 'ids or folders (default: every run)')
    .option('--dry-run', 'only say what would be removed')
    .addOption(runsOption());
}

export function addBundleCommands(program: Command): void {
  const bundle = program.command('bundle').description('check, share and expire stored runs');
  addChecking(bundle);
  addSharing(bundle);

  for (const parent of [program, bundle]) {
    define(parent, {
      name: 'merge',
      summary: 'join the shards of a run into one bundle',
      example: 'merge shard-1/* shard-2/*',
      load: async () => (await import('../run/merge.js')).merge,
    })
      .argument('<runs...>', 'ids or folders')
      .addOption(runsOption());
  }
}
