// The questions of `init` on a terminal. They go to stderr, like all that is not the result.
import * as clack from '@clack/prompts';
import { messageOf } from '../../common/errors.js';
import type { MenuOption, Dialog } from '../../init/step.js';
import { hang, oneLine, printable, screenOf } from '../../report/terminal.js';
import { DeclinedError } from '../shared/asking.js';

const common = { output: process.stderr };
const MOST_ROWS = 12;
/** The bar and the gap that clack puts before each line. */
const MARGIN = 3;

async function answerTo<T>(prompt: Promise<T | typeof clack.CANCEL_SYMBOL>): Promise<T> {
  const answer = await prompt;
  if (clack.isCancel(answer)) throw new DeclinedError('init was cancelled, and nothing was written.');
  return answer;
}

function optionsOf<Value>(choices: MenuOption<Value>[]): clack.Option<Value>[] {
  return choices.map(
    ({ value, label, hint }) => ({ value, label: oneLine(label), hint: hint && oneLine(hint) }) as clack.Option<Value>,
  );
}

function wrapped(text: string): string {
  const screen = screenOf(process.stderr);
  return hang('', printable(text), { ...screen, width: screen.width - MARGIN });
}

export function openWizard(): Dialog & { close(): void } {
  clack.intro('trialbox init', common);
  return {
    pick: (message, choices, initialValue) =>
      answerTo(clack.select({ ...common, message, options: optionsOf(choices), initialValue, maxItems: MOST_ROWS })),
    pickSome: (message, choices, initialValues, options) =>
      answerTo(
        clack.multiselect({
          ...common,
          message,
          options: optionsOf(choices),
          initialValues,
          required: !options?.mayBeNone,
          cursorAt: initialValues[0],
          maxItems: MOST_ROWS,
        }),
      ),
    text(message, suggested, check) {
      const validate = (answer: string | undefined): string | undefined => {
        try {
          check(answer || suggested);
          return undefined;
        } catch (error) {
          return oneLine(messageOf(error));
        }
      };
      return answerTo(clack.text({ ...common, message, placeholder: suggested, defaultValue: suggested, validate }));
    },
    confirm: (message, initialValue) => answerTo(clack.confirm({ ...common, message: oneLine(message), initialValue })),
    say: (line) => clack.log.info(wrapped(line), common),
    warn: (message) => clack.log.warn(wrapped(message), common),
    close: () => clack.outro('Done', common),
  };
}
