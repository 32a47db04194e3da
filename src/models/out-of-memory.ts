// A model that its server has no room for. Servers have no code for that, so their words are all there is to go by.
import { HostError } from '../common/errors.js';
import { clip } from '../common/text.js';
import { type Endpoint, quotable } from './endpoint.js';

const NO_ROOM: readonly RegExp[] = [
  // llama.cpp, also inside Ollama and LM Studio. It gets by without pinned memory.
  /(failed|unable) to allocate (?!pinned)(\w+ ){0,2}buffers?\b|ErrorOutOfDeviceMemory/,
  /(cudaMalloc failed|CUDA error|ROCm error): out of memory/,
  // Ollama
  /requires more system memory|memory layout cannot be allocated/,
  // vLLM
  /(CUDA|HIP) out of memory|No available memory for the cache blocks|less than desired GPU memory utilization/,
  /larger than the (available KV cache memory|maximum number of tokens that can be stored in KV cache)/,
];

export class DoesNotFitError extends HostError {
  constructor(
    key: string,
    readonly evidence: string,
  ) {
    super(
      `Model "${key}" does not fit in memory: ${evidence}`,
      'Choose a smaller quantisation or context, or free VRAM.',
    );
  }
}

/** `output` is from a server that has just failed to load its model. `how` is such as "exited with code 1". */
export function assertFits(endpoint: Endpoint, output: string, how: string = 'refused it'): void {
  const line = quotable(endpoint, output)
    .split('\n')
    .find((one) => NO_ROOM.some((pattern) => pattern.test(one)));
  if (line !== undefined)
    throw new DoesNotFitError(endpoint.key, `its server ${how}, and said: ${clip(line.trim(), 300)}`);
}
