export const SUITES = ['smoke', 'quick', 'core', 'extended', 'all'] as const;
export type AuditSuite = (typeof SUITES)[number];
