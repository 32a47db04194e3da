import { describe, expect, test } from 'vitest';
import { allCommands, commandOf, examplesIn } from '../support/command-lines.js';

describe('--help', () => {
  const commands = allCommands().map(({ command, words }) => [['trialbox', ...words].join(' '), command]);

  test('is walked to its depth', () => {
    const names = commands.map(([name]) => name);
    expect(names).toEqual(expect.arrayContaining(['trialbox', 'trialbox init', 'trialbox image build']));
  });

  test.each(commands)('of "%s" describes everything, and has an example that parses', async (_name, command) => {
    for (const part of [...command.registeredArguments, ...command.options.filter(({ hidden }) => !hidden)])
      expect(part.description, part.name()).not.toBe('');
    expect(command.description()).not.toBe('');
    const examples = examplesIn(command);
    expect(examples).not.toEqual([]);
    const meant = [command, ...command.commands].map((one) => one.name());
    for (const example of examples)
      expect(
        (await commandOf(example)).split(' ').filter((word) => meant.includes(word)),
        example,
      ).not.toEqual([]);
  });

  test.each(['trialbox walk', 'trialbox run --fast', 'trialbox show', 'trialbox image', 'trialbox run --repeat x'])(
    'would not pass with "%s"',
    (line) => expect(commandOf(line)).rejects.toThrow(),
  );
});
