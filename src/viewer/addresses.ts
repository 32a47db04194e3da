// Where each document is found: under /api/ on the server, and by the same name inside report.html.
export const RUNS_ADDRESS = 'runs';
export const runAddress = (run: string): string => `runs/${encodeURIComponent(run)}`;
export const reasonsAddress = (run: string): string => `${runAddress(run)}/reasons`;
export const decisionsAddress = (run: string): string => `${runAddress(run)}/decisions`;
export const trialAddress = (run: string, trial: string): string =>
  `${runAddress(run)}/trials/${encodeURIComponent(trial)}`;
/** The trial with all of its agent's claims. Only a server leaves any out. */
export const claimsAddress = (run: string, trial: string): string => `${trialAddress(run, trial)}?claims`;
