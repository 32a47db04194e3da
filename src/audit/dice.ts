import { createCipheriv } from 'node:crypto';
import { shuffled } from '../common/random.js';
import { sha256 } from '../common/text.js';

/** Choices that follow from a seed alone, on every machine. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: string) {}

  /** Independent dice, whose results do not depend on how often these are thrown. */
  fork(name: string): Dice {
    return new Dice(`${this.seed}/${name}`);
  }

  /** From `low` to `high`, both included. */
  int(low: number, high: number): number {
    return low + (parseInt(this.hex(12), 16) % (high - low + 1));
  }

  pick<T>(choices: readonly T[]): T {
    const choice = choices[this.int(0, choices.length - 1)];
    if (choice === undefined) throw new Error('there is nothing to pick from');
    return choice;
  }

  shuffle<T>(items: readonly T[]): T[] {
    return shuffled([...items.entries()], this.hex(16), ([at]) => String(at)).map(([, item]) => item);
  }

  /** Each choice in turn, in an order that the dice pick, so that all come up equally often. */
  inTurn<T>(choices: readonly T[], count: number): T[] {
    const order = this.shuffle(choices);
    return Array.from({ length: count }, (_, at) => order[at % order.length]).filter((choice) => choice !== undefined);
  }

  /** Numbers from 0 to 1, for when millions are needed. */
  stream(): () => number {
    const cipher = createCipheriv('aes-128-ctr', this.hex(16), Buffer.alloc(16));
    let bytes = Buffer.alloc(0);
    let at = 0;
    return () => {
      if (at === bytes.length) [bytes, at] = [cipher.update(Buffer.alloc(4096)), 0];
      return bytes.readUInt32LE((at += 4) - 4) / 2 ** 32;
    };
  }

  /** Up to 64 digits that occur nowhere else: a canary. */
  hex(length: number = 10): string {
    return sha256(`${this.seed}#${this.throws++}`).slice(0, length);
  }
}
