import { type Readable, finished } from 'node:stream';

/** A write a token would wake the relay and the agent for each, and is most of what a stream costs. */
const GATHER_MS = 50;

/** `at once` and `gathered` say how the taker wants what follows. */
export type Wish = 'at once' | 'gathered' | 'no more';

/**
 * Hands a stream's text to `take`, until it ends or `take` wants no more. Gathered text waits for `GATHER_MS` at most,
 * and never past the stream's end or failure. The stream is left open.
 */
export function takePieces(stream: Readable, take: (piece: string) => Wish): Promise<void> {
  return new Promise((resolve, reject) => {
    let held = '';
    let timer: NodeJS.Timeout | undefined;
    const settle = (error?: Error | null): void => {
      clearTimeout(timer);
      stream.off('data', onData);
      if (error) reject(error);
      else resolve();
    };
    const flush = (): void => {
      clearTimeout(timer);
      const piece = held;
      [held, timer] = ['', undefined];
      try {
        const wish = piece === '' ? 'at once' : take(piece);
        if (wish === 'no more') settle();
        else if (wish === 'gathered') timer = setTimeout(flush, GATHER_MS);
      } catch (error) {
        settle(error as Error);
      }
    };
    const onData = (piece: string): void => {
      held += piece;
      if (timer === undefined || held.length >= stream.readableHighWaterMark) flush();
    };
    finished(stream.setEncoding('utf8').on('data', onData), (error) => {
      flush();
      settle(error);
    });
  });
}
