/** Rejects with `message` if the work takes longer than `ms`. The work itself goes on. */
export function withDeadline<T>(work: Promise<T>, ms: number, message: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(message)), ms)
    void work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}
