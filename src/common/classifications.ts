/** From the least sensitive to the most. */
export const CLASSIFICATIONS = ['public', 'synthetic', 'internal', 'confidential'] as const;
export type Classification = (typeof CLASSIFICATIONS)[number];
