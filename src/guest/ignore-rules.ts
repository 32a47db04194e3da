import ignore, { type Ignore } from 'ignore';

/** The .gitignore rules in force inside one folder. */
export class IgnoreRules {
  constructor(
    private readonly layers: readonly { dir: string; rules: Ignore }[] = [],
    private readonly ignoresAll: boolean = false,
  ) {}

  ignores(file: string, isFolder: boolean): boolean {
    if (this.ignoresAll) return true;
    for (const { dir, rules } of this.layers) {
      const verdict = rules.test(file.slice(dir.length) + (isFolder ? '/' : ''));
      if (verdict.ignored || verdict.unignored) return verdict.ignored;
    }
    return false;
  }

  /** The rules inside `dir`, which is empty or ends in a slash, and whose own .gitignore holds `text`. */
  inside(dir: string, text: string | undefined): IgnoreRules {
    if (dir !== '' && this.ignores(dir.slice(0, -1), true)) return new IgnoreRules([], true);
    return text === undefined ? this : this.with(dir, text);
  }

  /** The same, whether or not `dir` is itself ignored. */
  with(dir: string, text: string): IgnoreRules {
    if (text.trim() === '') return this;
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
    return new IgnoreRules([{ dir, rules }, ...this.layers]);
  }
}
