import type { Host } from '../hosts/host'

/** Bounds the error when something changes without showing in the situation. */
const REMEMBER_MS = 15_000

export interface Query {
  tty: string
  /** Everything cheap that is known about the terminal. */
  situation: string
}

export type CachedReader<Q, Answer> = (host: Host, queries: Q[]) => Promise<Map<string, Answer>>

/** For answers that cost a process: each terminal's is reused for as long as its situation stays the same. */
export function cacheBySituation<Q extends Query, Answer>(
  read: (host: Host, queries: Q[]) => Promise<(Answer | null)[]>,
): CachedReader<Q, Answer> {
  const caches = new WeakMap<Host, Map<string, { situation: string; answer: Answer; at: number }>>()
  return async (host, queries) => {
    const cache = caches.get(host) ?? caches.set(host, new Map()).get(host)!
    const now = performance.now()
    const answers = new Map<string, Answer>()
    for (const { tty, situation } of queries) {
      const last = cache.get(tty)
      if (last?.situation === situation && now - last.at < REMEMBER_MS) answers.set(tty, last.answer)
    }
    const open = queries.filter(({ tty }) => !answers.has(tty))
    const fresh = open.length > 0 ? await read(host, open) : []
    for (const [at, { tty, situation }] of open.entries()) {
      const answer = fresh[at] ?? null
      if (answer === null) continue
      answers.set(tty, answer)
      cache.set(tty, { situation, answer, at: now })
    }
    return answers
  }
}
