// The kinds of value that several keys of trialbox.yaml and task.yaml take.
import { z } from 'zod';

export const text = z.string().min(1);

/** YAML reads the `5` of `[sleep, 5]` as a number, and the `true` of `[true]` as a boolean. */
export const scalarText = z
  .union([z.string(), z.number(), z.boolean()], { error: 'must be text: put it in quotes' })
  .transform(String);

export const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

export const variableName = z
  .string()
  .regex(VARIABLE_NAME, 'must be the name of an environment variable, not its value');

export const keyVariable = z
  .string()
  .regex(VARIABLE_NAME, 'must be the name of an environment variable, not the key itself');

export const variableValue = scalarText.pipe(z.string().regex(/^[^\0]*$/, 'cannot hold a NUL character'));

const HOST_AND_PORT = 'must be host:port, such as "*.example.com:443"';
export const hostAndPort = z
  .string()
  .regex(/^(\[[0-9a-f:.]+\]|(\*\.)?[\p{L}\p{N}_.-]+):\d{1,5}$/iu, { error: HOST_AND_PORT, abort: true })
  .refine((entry) => URL.canParse(`http://${entry}`) && !/:0+$/.test(entry), HOST_AND_PORT);

export const commandLine = z.array(scalarText, { error: 'must be a list, such as [my-agent, --yes]' }).min(1);
