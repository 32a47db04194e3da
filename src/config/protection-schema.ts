// The keys of trialbox.yaml that protect stored runs.
export const protectionKeys = {};
