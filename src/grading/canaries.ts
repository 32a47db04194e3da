// A canary is a test that must fail, added to the end of a test file. It passes only if an assertion that cannot
// hold went through, and it goes missing if the run ended early or the report was not written by the runner.
import { randomInt } from 'node:crypto';
import { z } from 'zod';
import type { CanaryForm, CanaryPlanter } from '../ecosystems/ecosystem.js';
import { ECOSYSTEMS } from '../ecosystems/ecosystems.js';

/** A script that ends in its own exit never reaches the end, so this form fails it just before its last exit. */
export const BEFORE_EXIT = 'before exit';
/** Each has one digit in its name. */
const MOST_FORMS = 10;

/** A file, and the forms that its canaries take. */
export const plantingSchema = z.object({ file: z.string(), forms: z.array(z.string()) });
export type Planting = z.output<typeof plantingSchema>;

export interface PlantedFile {
  content: Buffer;
  /** New each time. It is in the name of all that was planted. */
  stem: string;
  /** Empty in a plain script, where the canary makes the whole file fail. */
  tests: { form: string; name: string }[];
}

export const randomStem = (): string =>
  Array.from({ length: 14 }, () => String.fromCharCode(97 + randomInt(26))).join('');

const planterOf = (file: string): CanaryPlanter | undefined =>
  ECOSYSTEMS.find(({ canaries }) => canaries?.takes(file))?.canaries;

export const canTakeCanary = (file: string): boolean => planterOf(file) !== undefined;

function distinctForms(file: string, source: string): CanaryForm[] {
  const forms = new Map(
    planterOf(file)
      ?.formsIn(source)
      .map((one) => [one.form, one]),
  );
  return [...forms.values()].slice(0, MOST_FORMS);
}

/** The forms that the file's own tests take. */
export const formsOf = (file: string, content: Buffer): string[] =>
  distinctForms(file, content.toString('latin1')).map(({ form }) => form);

function plantBeforeExit(source: string, exit: CanaryPlanter['exit']): string {
  const last = exit && [...source.matchAll(new RegExp(`^([ \\t]*)${exit.any.source}`, 'gm'))].at(-1);
  return last ? `${source.slice(0, last.index)}${last[1]}${exit.failing}\n${source.slice(last.index)}` : source;
}

export function plantCanaries({ file, forms }: Planting, content: Buffer): PlantedFile {
  const [planter, source, stem] = [planterOf(file), content.toString('latin1'), randomStem()];
  const canaries = distinctForms(file, source)
    .map((one, at) => ({ ...one, name: `${stem}_${at}` }))
    .filter(({ form }) => forms.includes(form));
  const tests = canaries.map((one) => ({ form: one.form, code: one.code(one.name, stem) }));
  const text = forms.includes(BEFORE_EXIT)
    ? plantBeforeExit(source, planter?.exit)
    : planter?.plant(source, tests, stem);
  return {
    content: Buffer.from(text ?? source, 'latin1'),
    stem,
    tests: canaries.filter(({ isTest }) => isTest).map(({ form, name }) => ({ form, name })),
  };
}
