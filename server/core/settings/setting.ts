import type * as z from 'zod';

/**
 * What a project that the user has not trusted may do with a setting:
 * - `trusted`: nothing
 * - `free`: set any value
 * - `lower`: lower the number
 * - `off`, `on`: move the switch that way only
 * - `add`, `remove`: change the list that way only
 * - `narrow`: like `remove`, for a list where empty means everything
 */
export type ProjectRule = 'trusted' | 'free' | 'lower' | 'off' | 'on' | 'add' | 'remove' | 'narrow';

export function setting<Schema extends z.ZodType>(
  schema: Schema,
  description: string,
  project: ProjectRule = 'trusted',
): Schema {
  return schema.meta({ description, project });
}

export function projectRuleOf(schema: z.ZodType): ProjectRule {
  return (schema.meta()?.project as ProjectRule | undefined) ?? 'trusted';
}
