import { EXIT } from '../../common/errors.js';
import { onStopSignals } from '../../common/signals.js';

/** npm passes a Ctrl-C on to a process that has had it from the terminal already. */
const SAME_KEYPRESS_MS = 1000;

/** Until `release` is called, the first Ctrl-C aborts `signal`, and the next one ends the process. */
export function catchInterrupt(onFirst?: () => void): { signal: AbortSignal; release: () => void } {
  const interrupt = new AbortController();
  let interruptedAt = Infinity;
  const release = onStopSignals(() => {
    if (Date.now() - interruptedAt > SAME_KEYPRESS_MS) process.exit(EXIT.interrupted);
    if (interrupt.signal.aborted) return;
    interruptedAt = Date.now();
    onFirst?.();
    interrupt.abort();
  });
  return { signal: interrupt.signal, release };
}
