import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  fstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

const COMMAND_TIMEOUT_MS = 300_000;
const SHOWN_BYTES = 16_000;
/** Unless the folder is named, small models put an invented home folder before the path. */
const FILE_PATH = 'The path of the file, relative to /workspace.';

export interface ToolResult {
  output: string;
  isError: boolean;
}

export interface BuiltinTool {
  description: string;
  /** All are required strings. Each value is its description. */
  parameters: Record<string, string>;
  run(args: Record<string, string>): Promise<ToolResult> | ToolResult;
}

/** The start and the end of a long output. */
function readExcerpt(fd: number): string {
  const { size } = fstatSync(fd);
  const read = (position: number, length: number): string => {
    const bytes = Buffer.alloc(length);
    return bytes.toString('utf8', 0, readSync(fd, bytes, 0, length, position));
  };
  if (size <= SHOWN_BYTES) return read(0, size);
  const half = SHOWN_BYTES / 2;
  return `${read(0, half)}\n[${size - SHOWN_BYTES} bytes left out]\n${read(size - half, half)}`;
}

const commandGroups = new Set<number>();

function killGroup(group: number): void {
  try {
    process.kill(-group, 'SIGKILL');
  } catch {
    // It has ended.
  }
}

/** Each command has a group of its own, which a signal to the agent does not reach. */
export const killCommands = (): void => commandGroups.forEach(killGroup);

async function runShell(command: string): Promise<ToolResult> {
  const dir = mkdtempSync(path.join(tmpdir(), 'shell-'));
  // A file, not a pipe, so that a server left in the background cannot hold the call open.
  const output = openSync(path.join(dir, 'output'), 'a+');
  try {
    writeFileSync(path.join(dir, 'command'), command);
    const shell = ['-c', 'command -v bash >/dev/null && exec bash "$0"; exec sh "$0"', path.join(dir, 'command')];
    const child = spawn('sh', shell, { stdio: ['ignore', output, output], detached: true });
    if (child.pid) commandGroups.add(child.pid);
    const timer = setTimeout(() => child.pid && killGroup(child.pid), COMMAND_TIMEOUT_MS);
    const [exitCode, signal] = (await once(child, 'exit').finally(() => clearTimeout(timer))) as [
      number | null,
      string,
    ];
    const ending = exitCode === null ? `Killed by ${signal}` : `Exit code: ${exitCode}`;
    return { output: `${readExcerpt(output).trimEnd()}\n${ending}`.trimStart(), isError: exitCode !== 0 };
  } finally {
    closeSync(output);
    rmSync(dir, { recursive: true, force: true });
  }
}

function edit(file: string, oldText: string, newText: string): ToolResult {
  // As latin1, every byte outside the edit is written back as it was, whatever the file's encoding.
  const text = readFileSync(file, 'latin1');
  const [old = '', fresh = ''] = [oldText, newText].map((part) => Buffer.from(part).toString('latin1'));
  // Models write LF, whatever the file has.
  const inFileStyle = (part: string): string => (text.includes('\r\n') ? part.replace(/\r?\n/g, '\r\n') : part);
  const parts = text.split(text.includes(old) ? old : inFileStyle(old));
  if (old === '' || parts.length !== 2) {
    return {
      output: `old_string must occur exactly once in ${file}, and occurs ${parts.length - 1} times.`,
      isError: true,
    };
  }
  writeFileSync(file, parts.join(inFileStyle(fresh)), 'latin1');
  return { output: `Edited ${file}.`, isError: false };
}

export const BUILTIN_TOOLS: Record<string, BuiltinTool> = {
  run_shell_command: {
    description: 'Run a shell command in the repository. Use it to list, read and search files, and to run tests.',
    parameters: { command: 'The command line.' },
    run: ({ command = '' }) => runShell(command),
  },
  edit: {
    description: 'Replace one exact piece of text in a file.',
    parameters: {
      file_path: FILE_PATH,
      old_string: 'Text that occurs exactly once.',
      new_string: 'Its replacement.',
    },
    run: ({ file_path = '', old_string = '', new_string = '' }) => edit(file_path, old_string, new_string),
  },
  write_file: {
    description: 'Create or overwrite a file.',
    parameters: { file_path: FILE_PATH, content: 'Its whole content.' },
    run: ({ file_path = '', content = '' }) => {
      mkdirSync(path.dirname(file_path), { recursive: true });
      writeFileSync(file_path, content);
      return { output: `Wrote ${file_path}.`, isError: false };
    },
  },
};
