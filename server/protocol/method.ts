import * as z from 'zod';

/** One protocol extension. The server validates against it, and `protocol-extensions.md` is generated from it. */
export interface Method<
  Params extends z.ZodType = z.ZodType,
  Result extends z.ZodType = z.ZodType,
  Name extends string = string,
> {
  name: Name;
  kind: 'request' | 'notification' | 'request to the client' | 'notification to the client';
  description: string;
  params: Params;
  result: Result;
}

export function method<Name extends string, Params extends z.ZodType, Result extends z.ZodType = z.ZodNull>(
  name: Name,
  definition: { kind?: Method['kind']; description: string; params: Params; result?: Result },
): Method<Params, Result, Name> {
  return { name, kind: 'request', result: z.null() as z.ZodType as Result, ...definition };
}

const position = z.object({ line: z.int(), character: z.int() }).meta({ title: 'Position' });

export const lspPosition = position;
export const lspRange = z.object({ start: position, end: position }).meta({ title: 'Range' });
export const documentId = z.object({ uri: z.string(), version: z.int().optional() });
export const inSession = z.object({ sessionId: z.string() });
