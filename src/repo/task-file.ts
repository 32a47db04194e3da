// A file of a task that is being made, held in memory.

export interface TaskFile {
  /** From the root of its folder, with forward slashes. */
  path: string;
  /** For a link, its target. */
  content: Buffer | string;
  /** As in git: `100644` by default, `100755`, or `120000` for a link. */
  mode?: string;
}

/** `files`, with `others` added or in their place. */
export const withFiles = (files: readonly TaskFile[], others: readonly TaskFile[]): TaskFile[] => [
  ...new Map([...files, ...others].map((file) => [file.path, file])).values(),
];

/** Rewrites the text of a file, and leaves every other byte as it is. */
export const edited = (file: TaskFile, edit: (text: string) => string): TaskFile => ({
  ...file,
  content: Buffer.from(edit(Buffer.from(file.content).toString('latin1')), 'latin1'),
});
