// What the detection of a test command looks at, and what it gives.
import path from 'node:path';
import { shellWord } from '../common/shell.js';
import type { GitStore, StoredEntry } from '../repo/git-store.js';
import type { TestFormat } from './reports/test-formats.js';
import type { Runner } from './runner.js';

/** The starting repo, with the hidden files laid over it. */
export class Project {
  readonly files: string[];
  private readonly entries: Map<string, StoredEntry>;
  private readonly texts = new Map<string, string>();

  constructor(
    private readonly store: GitStore,
    readonly startFiles: readonly StoredEntry[],
    hiddenFiles: readonly StoredEntry[],
  ) {
    this.entries = new Map([...startFiles, ...hiddenFiles].map((entry) => [entry.path, entry]));
    this.files = [...this.entries.keys()];
  }

  has(...parts: string[]): boolean {
    return this.entries.has(path.posix.join(...parts));
  }

  /** Empty if there is no such file. */
  async read(...parts: string[]): Promise<string> {
    const blob = this.entries.get(path.posix.join(...parts))?.blob;
    if (blob === undefined) return '';
    const known = this.texts.get(blob);
    if (known !== undefined) return known;
    const bytes = await this.store.read(blob);
    const text = bytes
      .toString()
      .replace(/^\ufeff/, '')
      .replaceAll('\r\n', '\n');
    this.texts.set(blob, text);
    return text;
  }

  /** The folders above `file` that hold one of `names`, the nearest first. The root is ".". */
  foldersWith(names: readonly string[], file: string): string[] {
    const folders: string[] = [];
    for (let dir = file; dir !== '.';) {
      dir = path.posix.dirname(dir);
      if (names.some((name) => this.has(dir, name))) folders.push(dir);
    }
    return folders;
  }

  /** Whether the starting repo has such a file under `dir`. */
  hadFile(dir: string, pattern: RegExp): boolean {
    return this.startFiles.some(({ path: file }) => (dir === '.' || file.startsWith(`${dir}/`)) && pattern.test(file));
  }
}

/** One runner, started in one folder. */
export interface Suite {
  dir: string;
  runner: string;
  format: TestFormat;
  hidden: string;
  /** Null if the starting repo has no tests there. */
  public: string | null;
}

export interface InstallPlan {
  commands: string[];
  allow?: string[];
  inputs?: string[];
}

/** The keys of task.yaml that make a project ready for its tests. */
export interface Environment {
  toolchains?: Record<string, string>;
  setup?: InstallPlan;
  env?: Record<string, string>;
  build?: string;
}

export interface Detected extends Environment {
  /** The one with the most hidden files comes first. */
  suites: Suite[];
  warnings: string[];
}

export interface Detector {
  /** Whether a runner can be given this file. */
  isTestFile(file: string, project: Project): Promise<boolean> | boolean;
  /** `files` are the tests to run. With none, `anchor` is some file of the project whose whole suite is to run. */
  detect(project: Project, files: readonly string[], anchor: string): Promise<Detected | null>;
  source: RegExp;
  /** A file that an old commit lacks, and without which today's tools cannot run the tests among `changed`. */
  missingManifest?(project: Project, changed: readonly string[]): Promise<{ path: string; text: string } | null>;
  /** A detected setup, changed for tasks that are cut from one repo: it reads none of their code, and leaves no copy of it. */
  withoutOwnCode?(project: Project, setup: InstallPlan): Promise<InstallPlan> | InstallPlan;
}

export const inFolder = (dir: string, command: string): string =>
  dir === '.' ? command : `cd ${shellWord(`./${dir}`)} && ${command}`;

export const relativeTo = (dir: string, files: readonly string[]): string[] =>
  files.map((file) => (dir === '.' ? file : file.slice(dir.length + 1)));

/** The files by the folder that each is run from, the largest group first. With no files, the anchor's folder alone. */
export async function groupByFolder(
  files: readonly string[],
  anchor: string,
  folderOf: (file: string) => Promise<string> | string,
): Promise<[dir: string, files: string[]][]> {
  const groups = new Map<string, string[]>(files.length === 0 ? [[await folderOf(anchor), []]] : []);
  for (const file of files) {
    const dir = await folderOf(file);
    groups.set(dir, [...(groups.get(dir) ?? []), file]);
  }
  return [...groups].sort(([, a], [, b]) => b.length - a.length);
}

export function suiteOf(name: string, runner: Runner, dir: string, files: readonly string[], hasTests: boolean): Suite {
  const hidden = runner.command(relativeTo(dir, files));
  return { dir, runner: name, format: runner.format, hidden, public: hasTests ? runner.command() : null };
}

/** A changed snapshot stands for the test that it belongs to. */
export function ownerOf(file: string, project: Project): string {
  const [, dir, name = ''] = /^(.*?)\/?__snapshots__\/([^/]+)/.exec(file) ?? [];
  if (dir === undefined) {
    const beside = file.replace(/\.snapshot$/, '');
    return project.has(beside) ? beside : file;
  }
  const stem = name.replace(/\.(snap|ambr)$/, '');
  return [stem, `${stem}.py`].map((own) => path.posix.join(dir, own)).find((own) => project.has(own)) ?? file;
}
