import { z } from 'zod';

const limit = z.number().nullable();

/** What the probe saw inside a sandbox. */
export const observationsSchema = z.object({
  uid: z.int(),
  hostRootUid: z.int(),
  uidMap: z.string().nullable(),
  capabilities: z.array(z.string().nullable()),
  noNewPrivileges: z.string().nullable(),
  writable: z.array(z.string()),
  interfaces: z.array(z.string()),
  reachedHost: z.boolean(),
  visibleHostPaths: z.array(z.string()),
  env: z.array(z.string()),
  scratchBytes: z.number(),
  limits: z.object({
    memoryBytes: limit,
    processes: limit,
    cpus: limit,
    watchedMemoryBytes: limit,
    rlimitProcesses: limit,
  }),
});
export type Observations = z.output<typeof observationsSchema>;
