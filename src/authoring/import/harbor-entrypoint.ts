// Harbor starts an image's ENTRYPOINT as root, and nothing runs as root here. So it runs once, in the image's build. Its
// files stay, the servers that it leaves running become services, and the names that it gives the loopback lead to those.
import { InputError } from '../../common/errors.js';
import { shellLine, shellWord } from '../../common/shell.js';
import { clip } from '../../common/text.js';
import { VARIABLE_NAME } from '../../config/values.js';
import { isReservedVariable } from '../../task/environment-schema.js';
import { type ServiceSettings, hostName } from '../../task/services-schema.js';
import { asLiterals } from '../services/words.js';
import { runStep } from './dockerfile.js';
import { BUILD_RECORD } from './image-start.js';
import { lastLines } from './in-sandbox.js';

const MOST_SECONDS = 60;
const IDLE = /^(\S*\/)?(sleep |tail -[fF] )/;
const SHELLS_OWN = ['_', 'PWD', 'OLDPWD', 'SHLVL'];

/** Runs it until it has handed over and what it started listens, and then writes down what there is, one fact to a line. */
export function entrypointStep(words: readonly string[]): string {
  const [reached, log] = [`${BUILD_RECORD}.reached`, `${BUILD_RECORD}.log`];
  const others = `for dir in /proc/[0-9]*; do pid=\${dir#/proc/}; [ $pid != $$ ] && [ -r $dir/cwd ] || continue`;
  const hex = `od -An -v -tx1 | tr -d ' \\n'`;
  const script = `hosts=$(cat /etc/hosts)
${shellLine([...words, 'sh', '-c', `: >${reached}; exec sleep 86400`])} >${log} 2>&1 </dev/null &
first=$!
ports() { cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | while read -r _ at _ state _ _ _ _ _ inode _; do [ "$state" != 0A ] || echo "$inode \${at#*:}"; done; }
sockets() { ls -l /proc/$1/fd 2>/dev/null | sed -n 's/.*socket:.\\([0-9]*\\).$/\\1/p'; }
listening() { own=$(sockets $1); ports | while read -r inode port; do ! echo "$own" | grep -qx $inode || echo $port; done; }
settled() { kill -0 $first 2>/dev/null || return 0; left=; ${others}; [ -z "$(listening $pid)" ] || return 0; [ $pid = $first ] || left=1; done; [ -e ${reached} ] && [ -z "$left" ]; }
for _ in $(seq ${MOST_SECONDS}); do sleep 1; ! settled || break; done; sleep 2
{ kill -0 $first 2>/dev/null || echo "ended $(cat ${log} | tail -n 6 | ${hex})"
echo "environ $(cat /proc/$$/environ | ${hex})"
grep -vxF "$hosts" /etc/hosts | sed 's/^/host /'
${others}; echo "process $pid $(sed -n 's/^PPid:[[:space:]]*//p' $dir/status) $(readlink $dir/cwd | ${hex}) $(cat $dir/cmdline | ${hex}) $(cat $dir/environ | ${hex})" $(listening $pid); done
} >${BUILD_RECORD}; true`;
  return runStep(script);
}

interface Process {
  pid: string;
  parent: string;
  cwd: string;
  argv: string[];
  variables: string[];
  ports: number[];
}

const decoded = (hex: string = ''): string => Buffer.from(hex, 'hex').toString();
const wordsIn = (hex?: string): string[] => decoded(hex).replace(/\0+$/, '').split('\0');

/** The services that stand in for what the step saw. Throws if none can. */
export function servicesOfEntrypoint(record: string, note: (text: string) => void): Record<string, ServiceSettings> {
  const facts = (kind: string): string[][] =>
    record.split('\n').flatMap((line) => (line.startsWith(`${kind} `) ? [line.split(/[ \t]/).slice(1)] : []));
  const [ended] = facts('ended');
  if (ended) throw new InputError(`Its ENTRYPOINT ends, and the container with it.\n${lastLines(decoded(ended[0]))}`);
  const processes = facts('process').map(([pid = '', parent = '', cwd, argv, variables, ...ports]): Process => ({
    pid,
    parent,
    cwd: decoded(cwd).trim(),
    argv: wordsIn(argv),
    variables: wordsIn(variables),
    ports: ports.map((port) => parseInt(port, 16)),
  }));
  const isUnder = (one: Process, above: Process, depth: number = processes.length): boolean =>
    depth > 0 &&
    processes.some((parent) => parent.pid === one.parent && (parent === above || isUnder(parent, above, depth - 1)));
  const listeners = processes.filter(({ ports }) => ports.length > 0);
  const servers = listeners.filter((one) => !listeners.some((other) => isUnder(one, other)));
  const explained = [...servers, ...processes.filter(({ argv }) => IDLE.test(argv.join(' ')))];
  const other = processes.find(
    (one) => one.argv[0] && !explained.some((known) => known === one || isUnder(one, known) || isUnder(known, one)),
  );
  if (other)
    throw new InputError(
      `Its ENTRYPOINT leaves "${clip(other.argv.join(' '), 100)}" running, which listens on no TCP port. A service has files of its own, and is reached only so.`,
    );

  const hosts = facts('host').map((words) => words.filter(Boolean));
  const names = hosts.flatMap(([address, ...own]) => (/^(127\.0\.0\.1|::1)$/.test(address ?? '') ? own : ['']));
  const aliases = [...new Set(names)].filter((name) => name !== 'localhost');
  if (aliases.length > 0 && (servers.length !== 1 || !aliases.every((name) => hostName.safeParse(name).success)))
    throw new InputError('Its ENTRYPOINT adds names to /etc/hosts, and here a name can lead only to one service.');
  note(
    `Its ENTRYPOINT ran once, in the image's build.${servers.length > 0 ? " What it left listening is a service, which does not see the agent's files." : ''}`,
  );
  const inherited = new Set(wordsIn(facts('environ')[0]?.[0]));
  return Object.fromEntries(
    servers.map((server, at) => {
      const own = server.variables.filter((one) => !inherited.has(one)).map((one) => one.split(/=([^]*)/, 2));
      const env = own.filter(
        ([name = '']) => VARIABLE_NAME.test(name) && !isReservedVariable(name) && !SHELLS_OWN.includes(name),
      );
      const ports = listeners.filter((one) => one === server || isUnder(one, server)).flatMap((one) => one.ports);
      const settings: ServiceSettings = {
        command: `cd ${shellWord(server.cwd)} && exec ${shellLine(server.argv)}`,
        ports: [...new Set(ports)],
        ...(env.length > 0 && { env: asLiterals(Object.fromEntries(env) as Record<string, string>) }),
        ...(aliases.length > 0 && { aliases }),
      };
      return [at === 0 ? 'entrypoint' : `entrypoint-${at + 1}`, settings];
    }),
  );
}
