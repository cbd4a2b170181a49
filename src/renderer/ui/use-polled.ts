import { useEffect, useState } from 'react'

/** Calls `read` now, `ms` after each answer, and whenever `cause` changes. Keep `read` stable. */
export function usePolled<T>(read: () => Promise<T>, ms: number, cause = ''): T | null {
  const [value, setValue] = useState<T | null>(null)
  useEffect(() => {
    let timer: number | undefined
    let isShown = true
    const poll = async (): Promise<void> => {
      const next = await read().catch(() => null)
      if (!isShown) return
      setValue(next)
      timer = window.setTimeout(() => void poll(), ms)
    }
    void poll()
    return () => {
      isShown = false
      clearTimeout(timer)
    }
  }, [read, ms, cause])
  return value
}
