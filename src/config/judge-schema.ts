// The keys under `audit` that say who reads prose.
export const judgeKeys = {};
