export interface Problem {
  /** From the root of the bundle. */
  file: string;
  /** A file `disagrees` if its sum is right, but what it says does not follow from the others. */
  kind: 'changed' | 'missing' | 'added' | 'disagrees' | 'unsigned';
  detail: string;
}

/** What a check found. A note is something that it could not check, or that is as it should be. */
export interface IntegrityFindings {
  problems: Problem[];
  notes: string[];
}
