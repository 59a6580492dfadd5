import { ErrorCodes, ResponseError } from 'vscode-languageserver/node';
import type * as z from 'zod';
import type { App } from '../../app/app.ts';
import { isRecord } from '../../core/json.ts';
import { describeIssues } from '../../core/schema-issue.ts';
import type { Method } from '../../protocol/method.ts';
import type { Client } from './client.ts';
import type { DocumentSnapshot } from './documents.ts';

export interface RequestContext {
  app: App;
  client: Client;
  /** The documents as they were when the request arrived, which is what its positions refer to. */
  documents: DocumentSnapshot;
  signal: AbortSignal;
}

export type Route = [method: string, handle: (params: unknown, context: RequestContext) => unknown];

/** A route for an extension, with its parameters validated. */
export function route<Params extends z.ZodType, Result extends z.ZodType>(
  method: Method<Params, Result>,
  handle: (params: z.output<Params>, context: RequestContext) => z.input<Result> | Promise<z.input<Result>>,
): Route {
  return [method.name, (params, context) => handle(validated(method.name, method.params, params), context)];
}

/** A route for a method of LSP itself. */
export function standardRoute<Params>(
  method: string,
  handle: (params: Params, context: RequestContext) => unknown,
): Route {
  return [method, (params, context) => handle(params as Params, context)];
}

export function validated<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  params: unknown,
): z.output<Schema> {
  const parsed = schema.safeParse(withoutNulls(params ?? {}));
  if (parsed.success) return parsed.data;
  throw new ResponseError(ErrorCodes.InvalidParams, `${name}: ${describeIssues(parsed.error)}.`);
}

/** Many clients write an absent field as null. */
function withoutNulls(value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, child]) => (child === null ? [] : [[key, withoutNulls(child)]])),
  );
}
