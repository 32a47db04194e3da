// Gaffke's test that the mean of results from -1 to 1 is above 0. It assumes nothing of their shape, where the
// sign-flip test is misled by a setup that is a little better on most tasks and far worse on a few.

/**
 * The one-sided p-value: the chance that the gains weigh no more than the losses and one unseen loss of 1, if each
 * is multiplied by an exponential draw. For results of only -1, 0 and 1, that is the sign test.
 */
export function meanTest(results: readonly number[]): number {
  const losses = [1, ...results.filter((result) => result < 0).map(Math.abs)];
  // Each side uses up its draws one after the other. This is the chance of being at each loss as the next gain begins.
  const chances = Float64Array.from(losses, (_, at) => Number(at === 0));
  for (const gain of results.filter((result) => result > 0)) {
    let carried = 0;
    losses.forEach((loss, at) => {
      const here = (chances[at] ?? 0) + carried;
      carried = (here * gain) / (gain + loss);
      chances[at] = here - carried;
    });
  }
  return chances.reduce((total, chance) => total + chance);
}
