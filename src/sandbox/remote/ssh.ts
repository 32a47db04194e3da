// ssh:// addresses. The user's own ssh runs, so their config, agent, known hosts and jump hosts all apply.
// It logs in once. Each connection to the daemon is then a channel of that login.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { execa } from 'execa';
import { messageOf } from '../../common/errors.js';
import { findProgram } from '../../common/find-program.js';
import { Once } from '../../common/once.js';
import { SOCKET_ROOT, newResourceName } from '../../common/ownership.js';
import { shellLine } from '../../common/shell.js';
import { clip } from '../../common/text.js';
import type { DaemonRoute } from './dialer.js';
import { connectToFile } from './sockets.js';

const OPTIONS = [
  ...['ControlMaster=auto', 'ControlPersist=60', 'ConnectTimeout=20', 'ServerAliveInterval=10'],
  // What a config sets up for a person at a terminal would be in the way, or lend the host more than it needs.
  ...['RequestTTY=no', 'RemoteCommand=none', 'ForwardAgent=no', 'ForwardX11=no'],
].flatMap((option) => ['-o', option]);
/** Ctrl-C is for trialbox, which needs the connection to stop its agents in order. ssh keeps the terminal for prompts. */
const DEAF_TO_CTRL_C = ['/bin/sh', '-c', 'trap "" INT; exec "$@"', 'sh'] as const;
const LOGIN_DEADLINE_MS = 120_000;
const QUERY_DEADLINE_MS = 10_000;
const NAME = /^[\w.:@\\][\w.:@\\-]*$/;

/** ssh's arguments for the user, host and port. Neither name can pass for an option. */
export function destinationOf(url: URL): string[] {
  const [user, host] = [decodeURIComponent(url.username), url.hostname.replace(/^\[(.*)\]$/, '$1')];
  if (url.password) throw new Error('an ssh:// address cannot hold a password. Log in with a key.');
  if (!NAME.test(host) || (user && !NAME.test(user)))
    throw new Error(`${url.href} is not of the form ssh://USER@HOST:PORT.`);
  return [...(user ? ['-l', user] : []), ...(url.port ? ['-p', url.port] : []), '--', host];
}

async function answersPing(file: string): Promise<boolean> {
  const socket = (await connectToFile(file)).setTimeout(QUERY_DEADLINE_MS, () => socket.destroy());
  socket.write('GET /_ping HTTP/1.0\r\n\r\n');
  return / 200 /.test(String((await socket.toArray())[0]));
}

class SshLogin {
  complaint = '';
  private readonly dir = path.join(SOCKET_ROOT, newResourceName());
  private readonly sockets = new Once<string>();
  private readonly docker: string[];
  private relay: net.Server | undefined;

  constructor(
    private readonly program: string,
    private readonly destination: string[],
    private readonly socketPath: string,
  ) {
    this.docker = ['docker', ...(socketPath ? ['--host', `unix://${socketPath}`] : [])];
    process.once('exit', () => this.logOut());
  }

  argv(...flags: string[]): [string, ...string[]] {
    const control = ['-o', `ControlPath=${path.join(this.dir, 'ssh')}`];
    // A config's own forwardings would collide with those of the user's other logins.
    const forwardings = flags.includes('-L') ? ['-F', '/dev/null'] : ['-o', 'ClearAllForwardings=yes'];
    return [...DEAF_TO_CTRL_C, this.program, ...OPTIONS, ...control, ...forwardings, ...flags, ...this.destination];
  }

  open(): Promise<string> {
    return this.sockets.of('api', () => this.logIn());
  }

  async connect(): Promise<net.Socket> {
    const opening = this.open();
    const file = await opening;
    return connectToFile(file).catch(async () => {
      // The login has ended since.
      if (this.sockets.get('api') === opening) this.sockets.clear();
      return connectToFile(await this.open());
    });
  }

  logOut(): void {
    const [file, ...args] = this.argv('-O', 'exit');
    spawnSync(file, args, { stdio: 'ignore', timeout: QUERY_DEADLINE_MS });
    this.relay?.close();
    this.sockets.clear();
    rmSync(this.dir, { recursive: true, force: true });
  }

  /** Returns a Unix socket of this machine that leads to the daemon. */
  private async logIn(): Promise<string> {
    this.relay?.close();
    rmSync(this.dir, { recursive: true, force: true });
    mkdirSync(this.dir, { mode: 0o700 });
    this.complaint = '';
    const [file, ...args] = this.argv();
    const ask = shellLine([...this.docker, 'context', 'inspect', '--format', '{{.Endpoints.docker.Host}}']);
    const { exitCode, stdout, stderr, timedOut } = await execa(file, [...args, this.socketPath ? 'true' : ask], {
      stdin: 'ignore',
      reject: false,
      timeout: LOGIN_DEADLINE_MS,
    });
    // This is ssh's own code. A key that may run only one command gives that command's.
    if (exitCode === 255 || timedOut) throw new Error(clip(stderr.trim(), 400) || 'ssh cannot log in');
    const remote = this.socketPath || /^unix:\/\/(\/[^\s:]+)$/m.exec(stdout)?.[1];
    return (remote && (await this.forward(remote))) || this.relayThroughDocker();
  }

  /** The quicker way, and one that sshd's MaxSessions does not count. Null if the server forbids it. */
  private async forward(remote: string): Promise<string | null> {
    const local = path.join(this.dir, 'forwarded');
    const [file, ...args] = this.argv('-O', 'forward', '-L', `${local}:${remote}`);
    await execa(file, args, { stdin: 'ignore', reject: false, timeout: QUERY_DEADLINE_MS });
    return (await answersPing(local).catch(() => false)) ? local : null;
  }

  /** As Docker's own client does it: each connection runs `docker system dial-stdio` there. */
  private async relayThroughDocker(): Promise<string> {
    const local = path.join(this.dir, 'relayed');
    const [file, ...args] = [...this.argv(), shellLine([...this.docker, 'system', 'dial-stdio'])];
    this.relay = net.createServer({ pauseOnConnect: true }, (socket) => {
      const child = spawn(file, args, { stdio: [socket, socket, 'pipe'] });
      const note = (said: Buffer | Error): void => void (this.complaint = clip(said.toString().trim(), 400));
      (child.stderr as net.Socket).on('data', note).unref();
      child.on('error', note).unref();
      socket.destroy();
    });
    await once(this.relay.unref().listen(local), 'listening');
    return local;
  }
}

async function openRoute(url: URL): Promise<DaemonRoute> {
  const destination = destinationOf(url);
  const program = findProgram('ssh', process.env);
  if (program === undefined) throw new Error('ssh is not on PATH. Install the OpenSSH client.');
  const host = destination.at(-1) ?? '';
  const login = new SshLogin(program, destination, url.pathname === '/' ? '' : decodeURIComponent(url.pathname));
  const { stdout: settings } = await execa(program, ['-G', ...destination], { stdin: 'ignore', reject: false });
  const check = shellLine(['ssh', ...destination.filter((word) => word !== '--'), 'docker', 'version']);
  return {
    host: host.toLowerCase(),
    open: () => login.open(),
    connect: () => login.connect(),
    reset: () => login.logOut(),
    explain: (error) => `${(login.complaint || messageOf(error)).replace(/\.$/, '')}. Check that "${check}" works.`,
    login: { hostname: /^hostname (\S+)/m.exec(settings)?.[1] ?? host, argv: login.argv('-o', 'BatchMode=yes') },
  };
}

const routes = new Once<DaemonRoute>();

/** One for each address, however often a process opens its engine. */
export const sshRoute = (url: URL): Promise<DaemonRoute> => routes.of(url.href, () => openRoute(url));
