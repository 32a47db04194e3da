// Whether a reply ends in the same words over and over, as a weak or heavily quantised model's does until it is cut off.

const LONGEST_PHRASE = 500;
const FEWEST_TIMES = 3;
/** A ruled line or an indent repeats too, so a run must be this long, or else half of a short reply. */
const LONG_RUN = 400;
const SHORTEST_RUN = 24;

export function endsInRepeats(text: string): boolean {
  const least = Math.max(SHORTEST_RUN, Math.min(LONG_RUN, text.length / 2));
  for (let phrase = 1; phrase <= LONGEST_PHRASE; phrase++) {
    const run = Math.ceil(Math.max(least, phrase * FEWEST_TIMES));
    if (run <= text.length && text.slice(-run, -phrase) === text.slice(phrase - run)) return true;
  }
  return false;
}
