import { z } from 'zod'

type Schemas = [] | [z.ZodType, ...z.ZodType[]]

/** A client asks and the service answers. */
export interface Call<Arguments extends z.ZodType, Result> {
  kind: 'call'
  arguments: Arguments
  result?: Result
}

/** A client tells the service, and waits for nothing. */
export interface Message<Arguments extends z.ZodType> {
  kind: 'message'
  arguments: Arguments
}

/** The service tells a client. */
export interface Event<Payload> {
  kind: 'event'
  payload?: Payload
}

export type Member = Call<z.ZodType, unknown> | Message<z.ZodType> | Event<unknown>

export function call<S extends Schemas>(
  ...schemas: S
): { returns<Result = void>(): Call<z.ZodTuple<S, null>, Result> } {
  return {
    returns: () => ({ kind: 'call', arguments: z.tuple(schemas as []) as unknown as z.ZodTuple<S, null> }),
  }
}

export function message<S extends Schemas>(...schemas: S): Message<z.ZodTuple<S, null>> {
  return { kind: 'message', arguments: call(...schemas).returns().arguments }
}

export const event = <Payload = void>(): Event<Payload> => ({ kind: 'event' })

type Spread<T> = T extends unknown[] ? T : never

/** An area as the renderer sees it. Subscribing to an event returns the function that unsubscribes. */
export type Caller<Area> = {
  [Name in keyof Area]: Area[Name] extends Call<infer Arguments, infer Result>
    ? (...args: Spread<z.input<Arguments>>) => Promise<Result>
    : Area[Name] extends Message<infer Arguments>
      ? (...args: Spread<z.input<Arguments>>) => void
      : Area[Name] extends Event<infer Payload>
        ? (listener: (payload: Payload) => void) => () => void
        : never
}

/** What main implements for an area. */
export type Handler<Area> = {
  [Name in keyof Area as Area[Name] extends { kind: 'event' } ? never : Name]: Area[Name] extends Call<
    infer Arguments,
    infer Result
  >
    ? (...args: Spread<z.output<Arguments>>) => Result | Promise<Result>
    : Area[Name] extends Message<infer Arguments>
      ? (...args: Spread<z.output<Arguments>>) => unknown
      : never
}

/** The events of an area, as main raises them. */
export type Raiser<Area> = {
  [Name in keyof Area as Area[Name] extends { kind: 'event' } ? Name : never]: Area[Name] extends Event<
    infer Payload
  >
    ? (payload: Payload) => void
    : never
}

/** Electron wraps a thrown error's message in its own words, so a failure crosses as a value. */
export type Answer = { ok: true; value: unknown } | { ok: false; message: string }
