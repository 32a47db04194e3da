import { z } from 'zod';

const said = <Type extends string>(type: Type): z.ZodObject<{ type: z.ZodLiteral<Type>; text: z.ZodString }> =>
  z.object({ type: z.literal(type), text: z.string() });

/** What an agent says that it is doing, in the same words for every agent. These are claims, not observations. */
export const agentEventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('started'), version: z.string().nullable() }),
  said('message'),
  said('reasoning'),
  z.object({ type: z.literal('tool_call'), id: z.string(), name: z.string(), input: z.string() }),
  z.object({ type: z.literal('tool_result'), id: z.string(), output: z.string(), isError: z.boolean() }),
  /** Something that the agent carries on from, such as a retry. */
  said('notice'),
  said('error'),
  /** The agent is done, and this is its summary. */
  said('finished'),
]);
export type AgentEvent = z.output<typeof agentEventSchema>;

/** For trialbox's own programs, which print events as they are. */
export function readEventLine(line: unknown): AgentEvent[] {
  const event = agentEventSchema.safeParse(line).data;
  return event === undefined ? [] : [event];
}
