export const SUITES = ['smoke', 'quick', 'core', 'extended', 'all'] as const;
export type Suite = (typeof SUITES)[number];
