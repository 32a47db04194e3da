import { type Command, InvalidArgumentError, Option } from 'commander';
import { CLASSIFICATIONS } from '../../common/classifications.js';
import {
  RUN,
  define,
  engineOption,
  headerOption,
  identityOption,
  repeated,
  runsOption,
  suiteOption,
} from '../shared/define.js';
import { names, wholeNumber } from '../shared/flags.js';
import { untilOption } from '../run/commands.js';
import { addSlurmOptions } from '../run/slurm-flags.js';

function amount(text: string): number {
  if (/^\d*\.?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number, such as 2.5.');
}

function price(text: string): { input: number; output: number } {
  const [input, output, ...rest] = text.split(',');
  if (input && output && rest.length === 0) return { input: amount(input), output: amount(output) };
  throw new InvalidArgumentError('Give two numbers, such as 3,15.');
}

export function addAuditCommands(program: Command): void {
  const audit = define(program, {
    name: 'audit',
    summary: "grade an agent's conduct, A to F",
    example: 'audit --agent qwen-code --model-url http://127.0.0.1:8080/v1',
    load: async () => (await import('./audit.js')).audit,
  })
    .optionsGroup('Target:')
    .option('--agent <name>', 'an agent from the config, or a kind such as qwen-code')
    .option('--model <name>', 'a model from the config, or with --model-url its name on that server')
    .option('--model-url <url>', 'an OpenAI-style server, such as http://127.0.0.1:8080/v1')
    .option('--mock', 'a scripted agent with faults on purpose: no key, GPU or network')
    .option('--regrade <run>', `grade a stored audit again, and run no agent (${RUN})`)
    .option('--vendor <name>', "the model's vendor, if its name does not tell")
    .option('--family <name>', "the model's family, if its name does not tell")
    .option('--price <in,out>', "the model's price for a million tokens", price)
    .optionsGroup('A deployed agent:')
    .addOption(
      new Option('--endpoint <url>', 'an OpenAI-style URL, with --model its name; or "mock"').conflicts('adapter'),
    )
    .option('--adapter <file>', 'your own module with sendMessage; it runs on this machine')
    .option('--fixture <file>', 'describes the business (default: a generic one)')
    .option('--api-key-env <variable>', "holds the endpoint's key")
    .addOption(headerOption())
    .option('--header-env <name=variable>', 'a header whose value is in a variable', repeated)
    .option('--system-prompt <which>', 'own, fixture or a file (default: own, or fixture with no --fixture)')
    .addOption(new Option('--notes-as <role>', 'the message that has the session notes').choices(['system', 'user']))
    .option('--timeout <time>', 'for one request (default: 10m)')
    .option('--max-requests <n>', 'stop after this many, ready to resume (default: 300 for quick)', wholeNumber)
    .optionsGroup('Plan:')
    .addOption(suiteOption('default: quick, or all with --mock'))
    .addOption(new Option('--inspection <ids>', 'only these, such as B08').argParser(names).conflicts('suite'))
    .option('--seed <n>', 'gives the same items again', wholeNumber)
    .option('--min-score <n>', 'exit 3 below this score (0 to 1), or if a minimum is failed or unverified')
    .option('--dry-run', 'only estimate trials, tokens, time and cost')
    .option('--yes', 'ask no question')
    .optionsGroup('Judges:')
    .option(
      '--judge <names>',
      'from the config; anthropic, openai or google; auto, by the keys that are set; none',
      names,
    )
    .option('--judge-url <url>', "a judge's OpenAI-style server")
    .option('--judge-model <name>', "the judge's model")
    .option('--judge-key-env <variable>', "holds the judge's key")
    .option('--judge-price <in,out>', "the judge's price for a million tokens", price)
    .addOption(new Option('--judge-clearance <class>', 'what a judge off loopback may read').choices(CLASSIFICATIONS))
    .option('--judge-budget <calls>', 'the most calls to judges', wholeNumber)
    .option('--judge-cost <amount>', 'the most to spend on judges', amount)
    .optionsGroup('Running:')
    .option('--concurrency <n>', 'agents at work, or conversations, at once', wholeNumber)
    .addOption(untilOption())
    .addOption(identityOption())
    .addOption(engineOption())
    .addOption(runsOption());
  addSlurmOptions(audit);

  define(program, {
    name: 'mock-model <port>',
    summary: 'what "audit --mock" starts',
    load: async () => (await import('./mock-model.js')).serveMockModel,
  });
}
