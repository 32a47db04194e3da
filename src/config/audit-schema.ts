import { z } from 'zod';

export const auditConfigSchema = z.strictObject({});
