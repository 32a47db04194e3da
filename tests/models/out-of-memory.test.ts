import { expect, test } from 'vitest';
import { DoesNotFitError, assertFits } from '../../src/models/out-of-memory.js';
import { answer, openLocal, plainRoutes, startFakeServer } from '../support/model-servers.js';

const endpoint = { key: 'big', apiKey: undefined };

test.each([
  'llama_init_from_model: failed to initialize the context: failed to allocate buffer for kv cache',
  'llama_model_load: error loading model: unable to allocate CUDA0 buffer',
  'ggml_vulkan: vk::Device::allocateMemory: ErrorOutOfDeviceMemory',
  'ValueError: No available memory for the cache blocks.',
])('%s is found far above the end of the output', (line) => {
  expect(() => assertFits(endpoint, `loading\n${line}\n${'a line of a stack\n'.repeat(99)}`)).toThrow(line);
});

test.each(['ggml_vulkan: Failed to allocate pinned memory.', 'failed to open GGUF file'])(
  '%s is another fault',
  (line) => {
    expect(() => assertFits(endpoint, line)).not.toThrow();
  },
);

test('a server that loads on request can refuse the first one for its size', async () => {
  const error = 'model requires more system memory (40 GiB) than is available (8 GiB)';
  const { url } = await startFakeServer({ ...plainRoutes(), '/v1/chat/completions': answer(500, { error }) });
  await expect(openLocal({ url })).rejects.toThrow(DoesNotFitError);
});
