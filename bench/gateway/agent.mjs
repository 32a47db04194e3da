// Keeps its trial open while the host measures the gateway, and then measures the relay against the socket behind it.
import { addedMs, ask } from './client.mjs';

const relay = { host: '127.0.0.1', port: Number(new URL(process.env.OPENAI_BASE_URL).port) };
await ask(relay, { messages: [{ role: 'user', content: 'Wait.' }], hold: true });
console.error(JSON.stringify(await addedMs(relay, { socketPath: process.argv[2] }, 0)));
