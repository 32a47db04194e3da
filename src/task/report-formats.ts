export const REPORT_FORMATS = ['junit', 'unittest', 'jest', 'go', 'cargo', 'exit-code', 'reward'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];
