import type { GpuProcess } from './gpu-vendor.js';

const SERVER_NAME = /llama|vllm|sglang|lm-?studio|kobold/i;

/**
 * Picks the model server among the processes on the cards, just after it has loaded its model. It may run in a
 * container or behind a proxy, so its pid is not known: go by name, or else by who holds the most memory.
 */
export function findServers(processes: readonly GpuProcess[]): GpuProcess[] {
  const named = processes.filter(({ name }) => SERVER_NAME.test(name));
  const [largest] = (named.length > 0 ? named : processes).toSorted((a, b) => (b.usedMiB ?? 0) - (a.usedMiB ?? 0));
  // Workers share a name, apart from a rank such as the one in `VLLM::Worker_TP1`.
  const stem = (name: string): string => name.replace(/::.*/, '');
  return processes.filter(({ name }) => largest !== undefined && stem(name) === stem(largest.name));
}

/** Whether anything but the model server is among `processes`. */
export function hasOtherProcess(processes: readonly GpuProcess[], servers: readonly GpuProcess[]): boolean {
  const gone = servers.filter((server) => !processes.some(({ pid }) => pid === server.pid));
  // A server that reloads its model, as Ollama does, comes back with a new pid.
  const isSuccessor = (name: string): boolean =>
    servers.length === 0 ? SERVER_NAME.test(name) : gone.some((server) => server.name === name);
  return processes.some(({ pid, name }) => !servers.some((server) => server.pid === pid) && !isSuccessor(name));
}
