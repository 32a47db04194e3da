// Whether the agent can read a hidden test somewhere.
import { listSome } from '../../common/text.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import { isCode, isTestHelper } from '../../ecosystems/file-kinds.js';
import { evenSample } from '../even-sample.js';
import type { Remarks } from './finding.js';
import { type TextFile, squash } from './source-text.js';

const MOST_TESTS = 100;
/** Anything shorter may be the same by chance. */
const SHORTEST_COPY = 16;
const DECLARATIONS = ECOSYSTEMS.flatMap(({ testSyntax }) => testSyntax?.named ?? []).map(
  ({ source }) => new RegExp(`^${source}`),
);

interface HiddenFile extends TextFile {
  squashed: string;
  /** The code of each test in it that only a fix passes, squashed. */
  tests: { name: string; code: string }[];
}

/** Each test runs from its first line to the next that is indented no further. */
function testsIn({ text }: TextFile, hiddenNames: string): HiddenFile['tests'] {
  const lines = text.split('\n');
  return lines.flatMap((line, at) => {
    const start = line.slice(0, 500).trimStart();
    const name = DECLARATIONS.map((pattern) => pattern.exec(start)?.at(-1)).find(Boolean);
    if (name === undefined || !['\n', '[', '/', ' ('].some((end) => hiddenNames.includes(name + end))) return [];
    const isInside = (next: string): boolean => next.trim() === '' || next.search(/\S/) > line.search(/\S/);
    let end = at + 1;
    while (end < lines.length && isInside(lines[end] ?? '')) end++;
    return [{ name, code: squash(lines.slice(at, end).join('')) }];
  });
}

/** Is shown the prompt and each file of the starting repo, and then says which of them give hidden tests away. */
export class TestSearch {
  private readonly files: HiddenFile[];
  private readonly copies: { file: HiddenFile; place: string }[] = [];
  private readonly parts: { file: HiddenFile; place: string; names: string[] }[] = [];

  /** `hiddenNames` are those of the tests that fail before the fix and pass after it. */
  constructor(hiddenFiles: readonly TextFile[], hiddenNames: readonly string[]) {
    const names = `${hiddenNames.join('\n')}\n`.normalize();
    const most = Math.ceil(MOST_TESTS / Math.max(1, hiddenFiles.length));
    this.files = hiddenFiles
      .map((file) => ({
        ...file,
        squashed: squash(file.text),
        tests: evenSample(testsIn(file, names), Math.max(5, most)),
      }))
      .filter(({ squashed }) => squashed.length >= SHORTEST_COPY);
  }

  see(place: string, squashed: string): void {
    for (const file of this.files) {
      // A short file may be a part of many others.
      const isCopy = file.squashed === squashed || (isCode(file.path) && squashed.includes(file.squashed));
      const names = isCopy ? [] : file.tests.filter(({ code }) => squashed.includes(code)).map(({ name }) => name);
      if (isCopy) this.copies.push({ file, place });
      else if (names.length > 0) this.parts.push({ file, place, names });
    }
  }

  /** `isTest` tells the repo's own tests, with which hidden ones may share helpers and data. */
  remarks(isTest: (file: string) => boolean): Required<Remarks> {
    const problems: string[] = [];
    const warnings: string[] = [];
    const knowsTests = this.files.some(({ tests }) => tests.length > 0);
    const decides = (file: HiddenFile): boolean =>
      knowsTests ? file.tests.length > 0 : isCode(file.path) && !isTestHelper(file.path);
    const unseen = this.files.filter((file) => !this.copies.some((copy) => copy.file === file));
    for (const { file, place } of this.copies) {
      const isInPlace = place === file.path;
      const remark = isInPlace
        ? `the repo has the hidden file ${place}`
        : `${place} holds the hidden file ${file.path}`;
      // A test may be in plain view while the cases that it reads are not.
      const needsUnseen = isInPlace && unseen.some((other) => !knowsTests || !isCode(other.path));
      if (decides(file)) (needsUnseen ? warnings : problems).push(remark);
      else if (!isTest(place)) warnings.push(remark);
    }
    for (const { file, place, names: all } of this.parts) {
      // A hidden file that replaces one of the repo's has its old tests too, which fail if it does not load.
      const old = this.parts.find((part) => part.file === file && part.place === file.path)?.names ?? [];
      const names = all.filter((name) => !old.includes(name));
      if (names.length === 0) continue;
      const isAll = names.length + old.length === file.tests.length;
      (isAll ? problems : warnings).push(`${place} holds hidden tests of ${file.path}: ${listSome(names)}`);
    }
    return { problems, warnings };
  }
}
