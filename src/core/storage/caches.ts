import QuickLRU from 'quick-lru'

/** Declares a cache, as a constant beside the code that fills it. It holds no entries itself. */
export interface CacheKind<Value> {
  readonly create: () => QuickLRU<string, Value>
}

export const cacheKind = <Value>(maxSize: number): CacheKind<Value> => ({
  create: () => new QuickLRU({ maxSize }),
})

/** The caches of one installation, or of one of its hosts. Two installations in one process share nothing, and none outlives its own. */
export class Caches {
  private readonly byKind = new Map<CacheKind<unknown>, QuickLRU<string, unknown>>()

  of<Value>(kind: CacheKind<Value>): QuickLRU<string, Value> {
    if (!this.byKind.has(kind)) this.byKind.set(kind, kind.create())
    return this.byKind.get(kind) as QuickLRU<string, Value>
  }
}
