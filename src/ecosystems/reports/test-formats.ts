/** The kinds of report that a task's tests may leave. */
export const TEST_FORMATS = ['junit', 'unittest', 'jest', 'go', 'cargo', 'exit-code', 'reward'] as const;
export type TestFormat = (typeof TEST_FORMATS)[number];
