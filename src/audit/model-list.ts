// What a judge's server, or a deployed agent, answers at /models.
import { z } from 'zod';

export const modelListSchema = z.object({
  data: z.array(z.object({ id: z.string(), owned_by: z.string().nullish() })),
});

/** Whether the list is that of trialbox's own scripted model. */
export const isScriptedList = (models: z.output<typeof modelListSchema>['data']): boolean =>
  models.some(({ owned_by }) => owned_by === 'trialbox-scripted');
