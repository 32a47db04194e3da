export type CleanUp = () => Promise<void> | void;

async function runLastFirst(cleanUps: CleanUp[]): Promise<void> {
  try {
    await cleanUps.pop()?.();
  } finally {
    if (cleanUps.length > 0) await runLastFirst(cleanUps);
  }
}

/** Runs all that `work` has deferred once it ends, the last first. One that fails does not keep the others from running. */
export async function withCleanUps<T>(work: (defer: (cleanUp: CleanUp) => void) => Promise<T>): Promise<T> {
  const cleanUps: CleanUp[] = [];
  try {
    return await work((cleanUp) => void cleanUps.push(cleanUp));
  } finally {
    await runLastFirst(cleanUps);
  }
}
