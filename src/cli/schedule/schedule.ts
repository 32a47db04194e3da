import { type Schedule, assertInstallable, installSchedule, planSchedule, rehearse } from '../../schedule/schedule.js';
import { EXIT, HostError, InputError } from '../../common/errors.js';
import { loadConfig } from '../../config/load.js';
import { sections } from '../../report/terminal.js';
import { type CommonFlags, present, tell } from '../shared/output.js';

/** Flags of `run` that make no sense for every night, and what to do instead. */
const NOT_FOR_RUN: Record<string, string> = {
  '--config': 'Put it before "--".',
  '--until': 'Put it before "--".',
  '--json': 'The result is in the bundle, and in the variables of --notify.',
  '--dry-run': 'The night would run nothing.',
  '--check': 'The night would run nothing.',
  '--help': 'Try "trialbox run --help".',
  '-h': 'Try "trialbox run --help".',
};

interface ScheduleFlags extends CommonFlags {
  name: string;
  at: string;
  until?: string;
  cron?: boolean;
  install?: boolean;
  envFile?: string;
  notify?: string;
}

function describeEnvFile({ night, environment }: Schedule): string {
  const content = environment ? `yours alone, with ${Object.keys(environment).join(', ')}` : 'used as it is';
  return `# ${night.envFile}: ${content}`;
}

function render(planned: Schedule, { at, install }: ScheduleFlags): string {
  const { night, files, timer } = planned;
  const inCrontab = timer.cronLine === null ? [] : [`# In your crontab\n${timer.cronLine}`];
  if (!install) {
    const texts = files.map(({ path: file, text }) => `# ${file}\n${text.trimEnd()}`);
    return sections(describeEnvFile(planned), ...texts, ...inCrontab);
  }
  const places = [night.envFile, ...files.map((file) => file.path), ...inCrontab.map(() => 'a line in your crontab')];
  return [
    `"${night.name}" will start every day at ${at}. It is made of:`,
    ...places.map((place) => `  ${place}`),
    `Its log will be in ${night.stateDir}`,
  ].join('\n');
}

async function assertNightWorks(planned: Schedule): Promise<void> {
  tell("Running the preflight in the night's environment");
  const lines: string[] = [];
  const exitCode = await rehearse(planned, (line) => {
    lines.push(line);
    tell(`  ${line}`);
  });
  if (exitCode === EXIT.done) return;
  const cause = lines.findLast((line) => line.startsWith('error: ')) ?? lines.at(-1) ?? `exit code ${exitCode}`;
  const Failure = exitCode === EXIT.badInput ? InputError : HostError;
  throw new Failure(
    `The night would fail: ${cause.replace(/^error: /, '')}`,
    `Nothing was installed. The night has only the variables of ${planned.night.envFile}.`,
  );
}

export async function schedule(runFlags: string[], flags: ScheduleFlags): Promise<number> {
  const { name, at, until, notify, envFile, cron = false, install = false } = flags;
  for (const [flag, cure] of Object.entries(NOT_FOR_RUN)) {
    if (runFlags.some((word) => word.split('=')[0] === flag)) throw new InputError(`${flag} cannot follow "--".`, cure);
  }
  if (until === at) throw new InputError('--at and --until are the same time.', 'Leave out --until to set no end.');
  const { config, file } = await loadConfig(flags.config);
  const where = { cwd: process.cwd(), configFile: file ?? null };
  const planned = planSchedule(config, { ...where, name, at, until, notify, envFile, cron, runFlags });
  const { night, timer, files } = planned;

  const whyNotFiring = await timer.whyNotFiring();
  if (install) {
    if (whyNotFiring !== null) throw new HostError(whyNotFiring, 'Nothing was installed.');
    await assertInstallable(planned);
  }
  await assertNightWorks(planned);
  if (install) await installSchedule(planned);

  const warnings = whyNotFiring === null ? [] : [whyNotFiring];
  const { kind, cronLine } = timer;
  const document = {
    name,
    kind,
    installed: install,
    files,
    cronLine,
    envFile: night.envFile,
    stateDir: night.stateDir,
  };
  present(flags, { ...document, warnings }, () => render(planned, flags));
  for (const warning of warnings) tell(`warning: ${warning}`);
  if (!install) tell('Nothing was written. Add --install to set this up.');
  return EXIT.done;
}
