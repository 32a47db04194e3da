import { type Readable, finished } from 'node:stream';

/** Writing each token by itself would wake the relay and the agent each time, which is most of a stream's cost. */
const GATHER_MS = 50;

/** How `take` wants the text that follows: as it comes, in larger pieces, or not at all. */
type Delivery = 'at once' | 'gathered' | 'no more';

/**
 * Hands a stream's text to `take`, until it ends or `take` wants no more. Gathered text waits for `GATHER_MS` at most,
 * and never past the stream's end or failure. The stream is left open.
 */
export function takePieces(stream: Readable, take: (piece: string) => Delivery): Promise<void> {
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
        const delivery = piece === '' ? 'at once' : take(piece);
        if (delivery === 'no more') settle();
        else if (delivery === 'gathered') timer = setTimeout(flush, GATHER_MS);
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
