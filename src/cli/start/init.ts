import path from 'node:path';
import { EXIT, InputError } from '../../common/errors.js';
import { shellWord } from '../../common/shell.js';
import { copySchemas, schemaLine } from '../../config/editor-schemas.js';
import { configPath } from '../../config/load.js';
import { type InitResult, initProject, writingIn } from '../../init/init.js';
import { USUAL_PLACES } from '../../init/servers.js';
import { type Answers, unattended } from '../../init/step.js';
import { type Screen, hang, printable, sections, table } from '../../report/terminal.js';
import { openWizard } from './init-dialog.js';
import { hasTerminal } from '../shared/asking.js';
import { type CommonFlags, TRIALBOX, present, tell } from '../shared/output.js';

interface InitFlags extends CommonFlags, Answers {
  yes?: boolean;
  force?: boolean;
  lookAt?: string[];
  schemas?: boolean;
  fixture?: string;
  systemPrompt?: string;
  tools?: string;
}

const shown = (place: string): string => printable(path.relative('.', place));

function render({ written, backup, problems }: InitResult, { config }: InitFlags, screen: Screen): string {
  const { bold, yellow } = screen.colors;
  const command = (words: string): string =>
    printable(`${TRIALBOX} ${words}${config === undefined ? '' : ` --config ${shellWord(config)}`}`);
  const next = [
    ['', command('run'), 'try every agent and model on every task'],
    ['', command('doctor'), 'see what this host enforces'],
    ['', command('task from-repo REPO'), 'make tasks from your own code'],
  ];
  return sections(
    hang(
      'Wrote ',
      `${written.map(shown).join(', ')}.${backup ? ` The old config is in ${shown(backup)}.` : ''}`,
      screen,
    ),
    problems.map((problem) => hang(`${yellow('Before a run:')} `, printable(problem), screen)).join('\n'),
    `${bold('Next')}\n${table([{ title: '' }, { title: '' }, { title: '' }], next, screen)}`,
  );
}

async function refreshSchemas(flags: InitFlags, file: string): Promise<number> {
  const dir = path.dirname(file);
  const written = await writingIn(dir, () => copySchemas(dir));
  const line = schemaLine(dir, file, 'trialbox');
  const done = written.length > 0 ? `Wrote ${written.map(shown).join(', ')}.` : 'The schemas are up to date.';
  present(flags, { written, line }, () => `${done} An editor finds them by this line in ${shown(file)}:\n${line}`);
  return EXIT.done;
}

export async function init(flags: InitFlags): Promise<number> {
  const file = configPath(flags.config);
  if (flags.schemas) return refreshSchemas(flags, file);
  if (!flags.yes && !hasTerminal())
    throw new InputError('init has questions, and there is no terminal.', 'Add --yes to take what it finds.');
  const { fixture } = flags;
  if (fixture !== undefined) return (await import('../audit/init-fixture.js')).initFixture({ ...flags, fixture });
  if ((flags.systemPrompt ?? flags.tools) !== undefined)
    throw new InputError('--system-prompt and --tools are for drafting a fixture.', 'Add --fixture FILE.');

  const wizard = flags.yes ? null : openWizard();
  const base = wizard ?? unattended(tell);
  const warnings: string[] = [];
  const warn = (message: string): void => {
    warnings.push(message);
    base.warn(message);
  };
  const dialog = { ...base, warn };
  const result = await initProject({ file, answers: flags, dialog, lookAt: flags.lookAt ?? USUAL_PLACES }, flags);
  if (wizard) wizard.close();
  else if (!flags.json) tell('');

  const { facts, ...outcome } = result;
  const document = { ...outcome, ready: result.problems.length === 0, warnings, ...facts };
  present(flags, document, (screen) => render(result, flags, screen));
  return EXIT.done;
}
