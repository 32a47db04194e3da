// How a compiler's cache is filled ahead of the trials, with none of the project's own code.

export interface WarmPlan {
  /** All that the workspace holds while `script` runs. None may hold any of the project's code. */
  files: Record<string, string>;
  /** It has the task's dependencies, and no network. What it leaves is kept even if it fails. */
  script: string;
  /** What is kept. A relative path starts at the root of the repo. */
  folder: string;
}

export interface BuildCache {
  /** Finds the tool's call in a task's commands, up to the end of that call. */
  usedBy: RegExp;
  /** The files of the starting repo that `plan` is given. */
  reads?: RegExp;
  /** Tasks whose plans are equal share one cache. `dir` is where the tool is run, and `call` what `usedBy` found. */
  plan(project: {
    files: ReadonlyMap<string, string>;
    dir: string;
    call: string;
    env: Record<string, string>;
  }): WarmPlan | null;
}

/** How its tools build again only what has changed, where that is no more than the bodies of functions. */
export interface Rebuild {
  /** What they build, by its path from any folder of the repo. No report of any ecosystem may lie in there. */
  folders: string[];
  /** Shell code that runs ahead of the command. */
  before?: string;
}
