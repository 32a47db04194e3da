import { z } from 'zod';

export const scenarioSchema = z.strictObject({});
