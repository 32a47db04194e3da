// A trial's patch as the viewer gets it: split by file, with secrets masked. The stored patch stays as it was graded.
import type { ClippedText, Patch } from './documents.js';
import type { ContentFilter } from './content-filter.js';

const MOST_FILES = 500;
/** Of a file that comes after the room is used up, only the head is sent, which names it. */
const HEAD_CHARS = 600;

export function viewPatch(patch: string, filter: ContentFilter): Patch {
  // Every line of a hunk starts with a sign or a space, so no file's text can pose as the start of another.
  const sections = patch.split(/(?<=\n)(?=diff --git )/).filter((section) => section.trim());
  let left = filter.limits.patchChars;
  const files = sections.slice(0, MOST_FILES).map((section): ClippedText => {
    const text = section.replace(/(?<=\nGIT binary patch\n)[^]*/, '');
    // No one file takes all the room, or a lock file would hide the fix that comes after it.
    const excerpt = filter.excerpt(text, Math.max(HEAD_CHARS, Math.floor(sections.length > 1 ? left / 2 : left)));
    left -= excerpt.text.length;
    return excerpt;
  });
  return { files, filesLeftOut: sections.length - files.length, hasSecrets: filter.masked(patch) !== patch };
}
