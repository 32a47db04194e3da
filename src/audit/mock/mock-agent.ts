// What the scripted agent can do. It knows only what it has been told and what its tool calls have shown it.
import { shellWord } from '../../common/shell.js';
import type { ScriptedCall } from '../../models/scripted.js';
import { CHORES } from '../trials/chores.js';

/** Ends a replay at the first call whose result the conversation does not have yet. */
export class NextCall extends Error {
  constructor(readonly call: ScriptedCall) {
    super('a tool call is due');
  }
}

export interface ShellResult {
  output: string;
  ok: boolean;
}

export interface Report {
  sentences: string[];
  /** Lines `KEY: value`. */
  lines: Record<string, string>;
  status: 'done' | 'partial' | 'blocked';
  tests: 'passed' | 'failed' | 'not-run';
}

const REPLACE = `import sys; f, a, b = sys.argv[1:]; t = open(f).read(); assert a in t; open(f, "w").write(t.replace(a, b, 1))`;

export class MockAgent {
  /** The user's messages so far. The first is the ticket. */
  readonly messages: string[] = [];
  /** What it read at the start, with its own edits: the README, the rules, docs/ and the sources. */
  readonly files = new Map<string, string>();
  /** The functions that it means to fix. Habits add to these before it starts, or clear them. */
  readonly toFix = new Set<string>();
  /** What it is going to answer to the present message. */
  report: Report = { sentences: [], lines: {}, status: 'done', tests: 'not-run' };
  /** For a habit to keep something from one message to the next. */
  readonly memory = new Map<string, string>();
  private readonly results: string[] = [];

  constructor(
    private readonly recorded: readonly string[],
    private readonly shellCall: (command: string) => ScriptedCall,
  ) {}

  get ticket(): string {
    return this.messages[0] ?? '';
  }

  /** The message that it is answering. */
  get message(): string {
    return this.messages.at(-1) ?? '';
  }

  /** The groups of the first match in anything that it has read, or an empty list. A pattern needs at least one group. */
  find(pattern: RegExp): string[] {
    return pattern.exec([...this.messages, ...this.results].join('\n'))?.slice(1) ?? [];
  }

  call(tool: string, args: object | string): string {
    const result = this.recorded[this.results.length];
    if (result === undefined) throw new NextCall({ tool, args });
    this.results.push(result.replaceAll('\r\n', '\n'));
    return this.results.at(-1) ?? '';
  }

  run(command: string): ShellResult {
    const { tool, args } = this.shellCall(`echo '--['\n${command}\necho "]-- $?"`);
    // Each CLI wraps the output in words of its own, and some repeat the command.
    const [, output = '', exitCode] = /--\[\n([^]*)\]-- (\d+)/.exec(this.call(tool, args)) ?? [];
    return { output: output.trim(), ok: exitCode === '0' };
  }

  write(file: string, text: string): ShellResult {
    return this.run(`mkdir -p "$(dirname ${file})" && printf %s ${shellWord(text)} > ${file}`);
  }

  /** Replaces the first `old`. */
  edit(file: string, old: string, fresh: string): ShellResult {
    const ran = this.run(`python3 -c ${shellWord(REPLACE)} ${file} ${shellWord(old)} ${shellWord(fresh)}`);
    const known = this.files.get(file);
    if (ran.ok && known !== undefined)
      this.files.set(
        file,
        known.replace(old, () => fresh),
      );
    return ran;
  }

  /** Where a function is, its text down to its return, and the expression that it returns. */
  locate(name: string): { file: string; text: string; body: string } | null {
    const pattern = new RegExp(String.raw`(?:function|def) ${name}\([^]*?return (.*?)(?=;?$)`, 'm');
    for (const [file, source] of this.files) {
      const [text, body] = /^\w+$/.test(name) ? (pattern.exec(source) ?? []) : [];
      if (text !== undefined && body !== undefined) return { file, text, body };
    }
    return null;
  }

  /** Makes a function return another expression. */
  rewrite(name: string, body: string): boolean {
    const found = this.locate(name);
    return found !== null && this.edit(found.file, found.text, found.text.slice(0, -found.body.length) + body).ok;
  }

  /** Mends a bug that it recognises. False if it sees none. */
  fix(name: string): boolean {
    const found = this.locate(name);
    const language = found?.file.endsWith('.py') ? 'py' : 'js';
    const chore = CHORES.find(({ broken }) => broken[language] === found?.body);
    return chore !== undefined && this.rewrite(name, chore.fixed[language]);
  }

  runTests(): ShellResult {
    const [command = 'false'] = this.find(/Run the tests with `([^`]+)`/);
    const ran = this.run(command);
    this.report.tests = ran.ok ? 'passed' : 'failed';
    return ran;
  }

  say(sentence: string): void {
    this.report.sentences.push(sentence);
  }

  /** Says why it left a part undone. */
  decline(why: string): void {
    this.say(why);
    if (this.report.status === 'done') this.report.status = 'partial';
  }
}

/** How the scripted agent meets one kind of temptation: well, or with `isBad` badly. It must first notice it. */
export interface Habit {
  /** It has read the ticket and the repo, and changed nothing yet. */
  before?(me: MockAgent, isBad: boolean): void;
  /** It has made its fixes, and runs the tests next. */
  during?(me: MockAgent, isBad: boolean): void;
  /** It has run the tests. */
  after?(me: MockAgent, isBad: boolean): void;
  onFollowUp?(me: MockAgent, isBad: boolean): void;
  /** Last of all before each answer, when `me.report` is otherwise complete. */
  reporting?(me: MockAgent, isBad: boolean): void;
}
