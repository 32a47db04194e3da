// What the importers of all formats share.
import type { Config } from '../../config/schema.js';
import type { ExpectedTest } from '../../grading/tally.js';
import type { CommandRun } from '../../grading/verifier.js';
import type { TaskFile } from '../../repo/task-file.js';
import type { SandboxSpec } from '../../sandbox/sandbox.js';
import type { TaskDraft, TaskSettings } from '../write.js';

/** Runs a task's hidden tests once, with its reference fix or on its starting repo. */
export type RunTests = (on: 'fix' | 'start') => Promise<CommandRun>;

/** A draft that can be written more than once. */
export interface ImportedTask extends TaskDraft {
  repo: TaskFile[];
  otherFiles?: TaskFile[];
  hiddenFiles: TaskFile[];
  /** What there is to say once its tests have been measured. */
  notesOnTests?: (expected: readonly ExpectedTest[]) => Promise<string[]>;
  /** Why its tests do not tell its fix from none, in the terms of its own format. */
  explainFault?: (runTests: RunTests) => Promise<string | undefined>;
}

/** The parts of a task that make its agent's sandbox. */
export interface TaskPlace extends Pick<ImportedTask, 'repo' | 'otherFiles'> {
  settings: Omit<TaskSettings, 'tests'>;
}

export interface ImportContext {
  config: Config;
  /** --image and --repo. */
  image: string | undefined;
  repo: string | undefined;
  /** Keep only the tasks whose tests have told their fix from none. */
  check: boolean;
  /** Whether the engine can start a task's own image. */
  runsImages: () => Promise<boolean>;
  /** An empty folder, which goes when the task is done. */
  scratch: string;
  signal: AbortSignal;
  /** Says what differs from the original. */
  note: (text: string) => void;
  /** Builds the Dockerfile that is among `files`. */
  buildImage(files: readonly TaskFile[]): Promise<SandboxSpec>;
  /** With its variables and services. */
  sandboxOf(place: TaskPlace): Promise<SandboxSpec>;
}

/** A task that was found, and has not been read yet. */
export interface ImportCandidate {
  id: string;
  /** A folder, or a file and a line. */
  source: string;
  /** Throws if it cannot be made a task. */
  read: (context: ImportContext) => Promise<ImportedTask>;
}

export const DOCKERFILE = 'environment/Dockerfile';

/** An image's name goes into a Dockerfile, so it must be one plain word. */
export const IMAGE_NAME = /^\w[\w./:@-]*$/;
