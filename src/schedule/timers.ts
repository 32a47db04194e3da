// What starts the night: a systemd user timer, or a line in the user's crontab.
import path from 'node:path';
import { execa } from 'execa';
import { HostError, InputError } from '../common/errors.js';
import { cronWord, systemdWord } from './quoting.js';

export interface TimerSettings {
  name: string;
  /** HH:MM on the local clock. */
  at: string;
  script: string;
  /** `~/.config` */
  configHome: string;
}

export interface Timer {
  kind: 'systemd' | 'cron';
  files: { path: string; text: string }[];
  cronLine: string | null;
  /** Why it would not fire with the user logged out, and the cure. Null if it would. */
  whyNotFiring(): Promise<string | null>;
  /** Throws if installing would replace something of the user's that is not among `files`. */
  assertFree(): Promise<void>;
  /** Once the files are there. */
  activate(): Promise<void>;
}

async function ask(
  command: string,
  args: string[],
  input: string = '',
): Promise<{ out: string; error: string | null }> {
  const options = { input, reject: false, timeout: 30_000, env: { LC_ALL: 'C' }, stripFinalNewline: false };
  const { code, failed, stdout, stderr } = await execa(command, args, options);
  if (code === 'ENOENT') return { out: '', error: `${command} is not on PATH` };
  return { out: stdout, error: failed ? stderr.trim() || `${command} failed` : null };
}

async function demand(command: string, args: string[], input?: string): Promise<void> {
  const { error } = await ask(command, args, input);
  if (error !== null) throw new HostError(`"${[command, ...args].join(' ')}" failed: ${error}`);
}

export function systemdTimer({ name, at, script, configHome }: TimerSettings): Timer {
  const unit = `trialbox-${name}`;
  const service = `[Unit]
Description=trialbox: the nightly run "${name}"

[Service]
Type=oneshot
ExecStart=/bin/sh ${systemdWord(script)}
# Only trialbox is told to stop, so that its agents' trials are recorded as interrupted and not as failed.
KillMode=mixed
`;
  // Not Persistent: a night that was missed would start in the working day.
  const timer = `[Unit]
Description=trialbox: start "${name}" at ${at}

[Timer]
OnCalendar=*-*-* ${at}:00

[Install]
WantedBy=timers.target
`;
  const file = (type: string): string => path.join(configHome, 'systemd/user', `${unit}.${type}`);
  return {
    kind: 'systemd',
    files: [
      { path: file('service'), text: service },
      { path: file('timer'), text: timer },
    ],
    cronLine: null,
    async whyNotFiring() {
      const manager = await ask('systemctl', ['--user', 'show', '--property=Version']);
      if (manager.error !== null) return `No systemd user manager answers (${manager.error}). Try --cron.`;
      const linger = await ask('loginctl', ['show-user', String(process.getuid?.()), '--property=Linger']);
      if (linger.out.trim() === 'Linger=yes') return null;
      return 'The timer would not fire while you are logged out. Run "loginctl enable-linger", or use --cron.';
    },
    assertFree: () => Promise.resolve(),
    async activate() {
      await demand('systemctl', ['--user', 'daemon-reload']);
      await demand('systemctl', ['--user', 'enable', '--now', `${unit}.timer`]);
    },
  };
}

/** Only "no crontab" counts as an empty one: after any other failure, writing could wipe out the user's lines. */
async function readCrontab(): Promise<string> {
  const { out, error } = await ask('crontab', ['-l']);
  if (error === null || /no crontab for|No such file/.test(error)) return out;
  throw new HostError(`Your crontab cannot be read: ${error}`, 'Leave out --cron to use a systemd timer.');
}

export function cronTimer({ name, at, script }: TimerSettings): Timer {
  const [hour, minute] = at.split(':').map(Number);
  const marker = ` # trialbox-${name}`;
  const cronLine = `${minute} ${hour} * * * /bin/sh ${cronWord(script)}${marker}`;
  const ownLine = (crontab: string): string | undefined => crontab.split('\n').find((line) => line.endsWith(marker));
  return {
    kind: 'cron',
    files: [],
    cronLine,
    async whyNotFiring() {
      if ((await ask('pgrep', ['-x', 'crond?'])).error === null) return null;
      // Other users' processes may be hidden.
      if ((await ask('systemctl', ['is-active', '--quiet', 'cron', 'crond', 'cronie'])).error === null) return null;
      return 'No cron daemon is running. Start one, or leave out --cron to use a systemd timer.';
    },
    async assertFree() {
      if ((ownLine(await readCrontab()) ?? cronLine) === cronLine) return;
      throw new InputError(
        `Your crontab has another line for "${name}".`,
        'Remove it with "crontab -e", or choose another --name.',
      );
    },
    async activate() {
      const crontab = await readCrontab();
      const gap = crontab === '' || crontab.endsWith('\n') ? '' : '\n';
      if (ownLine(crontab) === undefined) await demand('crontab', ['-'], `${crontab}${gap}${cronLine}\n`);
    },
  };
}
