import { homedir } from 'node:os';
import path from 'node:path';
import { EXIT, InputError } from '../../common/errors.js';
import { configPath } from '../../config/load.js';
import { type Screen, hang, oneLine, sections, table } from '../../report/terminal.js';
import { ASSISTANTS } from '../../skill/assistants.js';
import { type SkillFile, chooseAssistants, installSkillFor } from '../../skill/install.js';
import { type CommonFlags, present } from '../shared/output.js';

interface SkillFlags extends CommonFlags {
  all?: boolean;
  user?: boolean;
  dryRun?: boolean;
}

function render(files: readonly SkillFile[], { user, dryRun }: SkillFlags, screen: Screen): string {
  const { green, yellow } = screen.colors;
  const shown = (file: string): string =>
    oneLine(user ? path.join('~', path.relative(homedir(), file)) : path.relative('.', file));
  const rows = files.map(({ assistants, status, file, reason }) => [
    assistants.join(', '),
    (reason === null ? green : yellow)(status),
    shown(file),
  ]);
  const problems = files.flatMap(({ file, reason }) =>
    reason === null ? [] : [hang('', `${shown(file)}: ${oneLine(reason)}`, screen)],
  );
  const next = 'Start your assistant anew, and ask it: "Use trialbox to test my local model."';
  return sections(
    table([{ title: 'Assistant' }, { title: dryRun ? 'Would be' : 'Skill' }, { title: 'File' }], rows, screen),
    problems.join('\n'),
    dryRun ? 'Nothing was written.' : problems.length < files.length && hang('', next, screen),
  );
}

export async function installSkill(names: string[], flags: SkillFlags): Promise<number> {
  if (flags.all && names.length > 0) throw new InputError('--all takes no names.', 'Leave out one or the other.');
  const places = { project: path.dirname(configPath(flags.config)), home: homedir() };
  const files = await installSkillFor(flags.all ? ASSISTANTS : chooseAssistants(names, places), places, flags);
  present(flags, { dryRun: flags.dryRun ?? false, files }, (screen) => render(files, flags, screen));
  return files.every(({ reason }) => reason === null) ? EXIT.done : EXIT.incomplete;
}
