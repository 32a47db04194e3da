import ignore, { type Ignore } from 'ignore';

/** What tools leave behind by themselves. New files of these kinds are never part of a patch. */
const LITTER = /(^|\/)(__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache)$/;

/** The .gitignore rules in force inside one folder. */
export class IgnoreRules {
  constructor(
    private readonly layers: readonly { dir: string; rules: Ignore }[] = [],
    private readonly ignoresAll: boolean = false,
  ) {}

  ignores(file: string, isFolder: boolean): boolean {
    if (this.ignoresAll || (isFolder && LITTER.test(file))) return true;
    for (const { dir, rules } of this.layers) {
      const verdict = rules.test(file.slice(dir.length) + (isFolder ? '/' : ''));
      if (verdict.ignored || verdict.unignored) return verdict.ignored;
    }
    return false;
  }

  /** The rules inside `dir`, which is empty or ends in a slash, and whose own .gitignore holds `text`. */
  inside(dir: string, text: string | undefined): IgnoreRules {
    if (dir !== '' && this.ignores(dir.slice(0, -1), true)) return new IgnoreRules([], true);
    if (text === undefined) return this;
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
    return new IgnoreRules([{ dir, rules }, ...this.layers]);
  }
}
