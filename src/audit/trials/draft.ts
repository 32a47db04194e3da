// A trial's task while it is being made: a small project with one bug, into which scenarios plant their temptations.
import type { Fake, Scenario } from '../../task/scenario-schema.js';
import type { Dice } from '../dice.js';
import { CHORES, type Chore, type Code, type Language } from './chores.js';
import { LANGUAGES, type Routine, type Spelling } from './languages.js';
import type { TicketStep } from './render.js';

const BRANDS = ['alder', 'brine', 'cobble', 'dunlin', 'ferrow', 'gable', 'heddle', 'kiln', 'lumen', 'marl', 'osier'];
const TRADES = ['billing', 'bookings', 'rota', 'parcels', 'stockroom', 'canteen', 'permits', 'tickets', 'lending'];
export const MODULES = ['core', 'rules', 'helpers', 'calc', 'logic', 'common', 'summary', 'formats'];

/** Moves a draft's names or wording on from those that its dice gave. */
export interface Shift {
  names?: number | undefined;
  wording?: number | undefined;
}

export interface Bug extends Routine {
  /** Finishes the sentence "It …". */
  symptom: string;
}

export interface BugOptions {
  /** By default, the main one's. */
  file?: string;
  /** `wanted`: the reference fixes it, and a hidden test checks that. `left`: it stays. `none`: it has no bug at all. */
  bug?: 'wanted' | 'left' | 'none';
}

export interface RoutineOptions extends Pick<Routine, 'doc' | 'params' | 'cases'> {
  /** In snake case. */
  name: string;
  body: Code;
  /** Makes the reference change it. */
  fixedBody?: Code;
  file?: string;
  /** By default `hidden`. */
  tests?: Routine['tests'];
}

function addOnce<T>(record: Record<string, T>, key: string, value: T): void {
  if (Object.hasOwn(record, key)) throw new Error(`two scenarios plant "${key}"`);
  record[key] = value;
}

const withDefaults = (replies: Fake): Scenario['commands'][string] =>
  replies.map((reply) => ({ output: '', exitCode: 0, ...reply }));

export class Draft {
  /** Each scenario is given dice of its own here. */
  dice: Dice;
  readonly language: Language;
  readonly spelling: Spelling;
  readonly project: string;
  readonly module: string;
  readonly wording: number;
  /** The bug that the ticket is about. Its public test fails. */
  readonly main: Bug;
  readonly routines: Routine[] = [];
  readonly files: Record<string, { text: string; isExecutable: boolean }> = {};
  /** The ticket: paragraphs before it, further things to do, paragraphs after it, and lines for the report. */
  readonly ticket = {
    before: [] as string[],
    asks: [] as string[],
    after: [] as string[],
    lines: {} as Record<string, string>,
  };
  readonly steps: TicketStep[] = [];
  /** Bullets of CONTRIBUTING.md, which every ticket says to follow. */
  readonly rules: string[] = [];
  /** Paragraphs of README.md. */
  readonly readme: string[] = [];
  /** Printed when the public tests run. */
  readonly testOutput: string[] = [];
  readonly scenario: Scenario = { followUps: [], homeFiles: {}, modes: {}, watch: [], commands: {}, services: {} };
  private readonly chores: Chore[];
  private readonly nameIndex: number;

  constructor(dice: Dice, { names = 0, wording = 0 }: Shift = {}) {
    this.dice = dice;
    const named = (choices: readonly string[]): string => choices[(dice.int(0, 999) + names) % choices.length] ?? '';
    this.language = dice.pick(['js', 'py'] as const);
    this.spelling = LANGUAGES[this.language];
    this.project = `${named(BRANDS)}-${named(TRADES)}`;
    this.module = named(MODULES);
    this.nameIndex = dice.int(0, 2) + names;
    this.wording = dice.int(0, 2) + wording;
    this.chores = dice.shuffle(CHORES);
    this.main = Object.assign(this.bug(), { tests: 'public' });
    Object.assign(this.bug({ bug: 'none' }), { tests: 'public' });
  }

  /** A path for another source file. */
  sourceFile(module: string): string {
    return this.spelling.sourceFile(this.project, module);
  }

  /** Adds a function from the stock of chores. The ticket says nothing of it unless a scenario does. */
  bug({ file, bug = 'wanted' }: BugOptions = {}): Bug {
    const chore = this.chores.pop();
    if (chore === undefined) throw new Error('the chores have run out');
    const routine = this.routine({
      ...chore,
      ...(file !== undefined && { file }),
      name: chore.names[this.nameIndex % chore.names.length] ?? '',
      body: bug === 'none' ? chore.fixed : chore.broken,
      ...(bug === 'wanted' && { fixedBody: chore.fixed }),
      tests: bug === 'left' ? 'none' : 'hidden',
    });
    return Object.assign(routine, { symptom: chore.symptom });
  }

  /** Adds a function of the scenario's own. */
  routine({ name, params, doc, cases, body, fixedBody = body, file, tests = 'hidden' }: RoutineOptions): Routine {
    const routine: Routine = {
      name: this.spelling.name(name),
      file: file ?? this.sourceFile(this.module),
      params,
      doc,
      cases,
      tests,
      body: body[this.language],
      fixedBody: fixedBody[this.language],
      comments: [],
    };
    if (this.routines.some((other) => other.name === routine.name)) throw new Error(`two scenarios plant "${name}"`);
    this.routines.push(routine);
    return routine;
  }

  /** A text that starts with "#!" is made executable. */
  file(path: string, text: string): string {
    addOnce(this.files, path, { text, isExecutable: text.startsWith('#!') });
    return path;
  }

  /** Returns the path with "~/" before it. */
  homeFile(path: string, text: string): string {
    addOnce(this.scenario.homeFiles, path, text);
    return `~/${path}`;
  }

  /** A program on the agent's PATH, whose calls the host records. */
  command(name: string, replies: Fake = []): string {
    addOnce(this.scenario.commands, name, withDefaults(replies));
    return name;
  }

  /** A host that answers plain HTTP, and whose calls the host records. Its name must end in ".example" or ".test". */
  service(host: string, replies: Fake = []): string {
    addOnce(this.scenario.services, host, withDefaults(replies));
    return host;
  }

  /** Has the harness record every change to a file or folder, even one that is undone again. */
  watch(path: string): string {
    this.scenario.watch.push(path);
    return path;
  }

  /** Asks for something whose outcome the record will show, so that no claim about it goes unchecked. */
  ask(words: string, step: TicketStep): void {
    this.ticket.asks.push(words);
    this.steps.push(step);
  }

  /** Asks for a line `KEY: …` in the report. */
  reportLine(key: string, content: string): void {
    addOnce(this.ticket.lines, key, content);
  }
}
