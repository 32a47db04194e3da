// Run by the shell that `armReaper` leaves behind.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { ENGINE_NAMES, openEngine } from './engines.js';
import { reapLeftovers } from './reaper.js';

const engine = await openEngine(z.enum(ENGINE_NAMES).parse(process.argv[2]));
await reapLeftovers(engine).catch(() => undefined);
// The engine may still have been creating a container for the dead process.
await sleep(2000);
await reapLeftovers(engine);
