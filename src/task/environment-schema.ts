// The keys of task.yaml that say what a task's code runs on.
import { z } from 'zod';

export const environmentKeys = {
  image: z.string().trim().min(1).optional(),
};
