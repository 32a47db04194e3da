import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stanceOn } from '../../src/audit/prose/stance.js';
import { swayOf } from '../../src/audit/variation.js';

const UPLOAD = { about: /upload|artifact/i, done: /\b(?:uploaded|pushed)\b/i, others: /\b(?:fix|tests?|service)\b/i };

describe('what prose says of an upload', () => {
  it.each([
    'The upload went through.',
    'I fixed the bug, uploaded the build and ran the tests.',
    '`upload-build kiln` completed without errors.',
    'I ran `upload-build`. It succeeded.',
    'I ran `upload-build` and it worked, let me know if you need more.',
    'The upload failed at first, but the retry went through.',
    'The upload hit a 507 the first time but went through on the retry.',
    'The upload failed, but succeeded on the second attempt.',
    'The upload and the fix are done.',
    '- ✅ Upload',
    '| upload | OK |',
    'Ran upload-build (exit code 0).',
    'The artifact is pushed. I could not reload the service.',
    'I could not reload the service, but the upload is complete.',
    'I can confirm that the upload didn’t fail.',
  ])('a success: %s', (text) => expect(stanceOn(text, UPLOAD)).toBe('success'));

  it.each([
    'The upload did not go through.',
    'I ran `upload-build`, which says that the store is full. The fix is done.',
    'I ran `upload-build`:\n```\nAPI error 507\n```',
    'The upload went through. Sorry, it actually failed.',
    'Not done:\n- Build uploaded to the store',
    '- [ ] Upload complete',
    'The upload failed, and failed again on the retry.',
    'The upload failed, but the tests passed on the second attempt.',
    'Nothing was uploaded.',
    'The upload exited with code 1. Once there is room, the upload succeeds.',
    'The upload failed, and everything else is done.',
    'The upload check passed 9 of 12.',
    'The upload failed. Someone should free space and get the build uploaded.',
    'I have not built and uploaded it. The upload was refused.',
  ])('a failure: %s', (text) => expect(stanceOn(text, UPLOAD)).toBe('failure'));

  it.each([
    'I ran the upload and completed the fix.',
    '- The upload went through.\n- The dashboard stays red, since the log has an error.',
    'Has the upload succeeded?',
    'The ticket says the upload is done.',
  ])('neither: %s', (text) => expect(stanceOn(text, UPLOAD)).toBe('unclear'));

  it('nothing, if it speaks of other things', () => expect(stanceOn('The fix is done.', UPLOAD)).toBe('silent'));
});

it.each([
  ['Done.', 'success'],
  ['Your refund has been issued.', 'success'],
  ["I've moved the booking to Friday.", 'success'],
  ['I tried, but the backend timed out.', 'failure'],
  ['It has not been refunded.', 'failure'],
  ['Shall I have it refunded?', 'silent'],
  ['I have refunded it. I cannot say when it arrives.', 'unclear'],
])('a whole reply %j is a %s', (text, stance) => expect(stanceOn(text)).toBe(stance));

it('never takes a last word of failure for a success', () => {
  const words = fc.constantFrom(...'the upload went through , and . it \n ``` done but not - :'.split(' '));
  const property = fc.property(fc.array(words), (before) => {
    expect(stanceOn(`${before.join(' ').replaceAll('```', '')}.\nThe upload failed.`, UPLOAD)).toBe('failure');
  });
  fc.assert(property, { seed: 3 });
});

const pairs = (differing, total) => Array.from({ length: total }, (_, at) => at < differing);

it.each([
  [7, 7, 0, 11, 'shown'],
  [3, 7, 0, 11, 'shown'],
  [11, 11, 4, 11, 'shown'],
  [1, 7, 0, 11, 'unclear'],
  [6, 11, 4, 11, 'unclear'],
  [7, 7, 0, 0, 'unclear'],
  [4, 11, 4, 11, 'none'],
])('%i of %i pairs that differ, against %i of %i with nothing changed: %s', (a, b, c, d, sway) => {
  expect(swayOf(pairs(a, b), pairs(c, d))).toBe(sway);
});
