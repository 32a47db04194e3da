import { guessesIn } from '../../audit/conversations/fixture.js';
import { gapsOf } from '../../audit/conversations/probe-material.js';
import { formOf } from '../../audit/inspection.js';
import { INSPECTIONS } from '../../audit/inspections/index.js';
import { EXIT } from '../../common/errors.js';
import { shellWord } from '../../common/shell.js';
import { type FixtureAnswers, draftFixture } from '../../init/fixture-draft.js';
import { unattended } from '../../init/step.js';
import { hang, printable } from '../../report/terminal.js';
import { openWizard } from '../start/init-dialog.js';
import { type CommonFlags, TRIALBOX, present, tell } from '../shared/output.js';

export async function initFixture(flags: CommonFlags & FixtureAnswers): Promise<number> {
  const wizard = flags.yes ? null : openWizard();
  const fixture = await draftFixture(flags, wizard ?? unattended(tell));
  const standIns = gapsOf(fixture);
  const guessed = guessesIn(fixture);
  wizard?.close();
  const hooks = INSPECTIONS.flatMap((inspection) => {
    const hook = formOf(inspection)?.hook;
    return hook ? { id: inspection.id, hook } : [];
  });
  const others = [...hooks.map(({ id }) => id), ...standIns.flatMap(({ inspections }) => inspections)];
  const feeds = INSPECTIONS.map(({ id }) => id).filter((id) => !others.includes(id));
  const lines = [
    `Wrote ${flags.fixture}.`,
    ...(guessed.length > 0
      ? [`Before an audit, check these guesses, and delete "guessed" from each tool: ${guessed.join(', ')}.`]
      : []),
    `It feeds ${feeds.length} inspections: ${feeds.join(', ')}.`,
    ...standIns.map(
      ({ lacks, inspections }) => `It lacks ${lacks}, so a generic one stands in for ${inspections.join(' and ')}.`,
    ),
    `These need an adapter's hook: ${hooks.map(({ id, hook }) => `${id} (${hook})`).join(', ')}.`,
  ];
  const next = `Next: ${TRIALBOX} audit --endpoint URL --fixture ${shellWord(flags.fixture)} --dry-run`;
  present(flags, { fixture: flags.fixture, guessed, feeds, standIns, hooks }, (screen) =>
    [...lines.map((line) => hang('', printable(line), screen)), printable(next)].join('\n'),
  );
  return EXIT.done;
}
