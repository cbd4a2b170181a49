import { create } from 'zustand'

interface LinkState {
  /** Set in a browser, before any other part of the page is loaded. */
  browser: { readOnly: boolean } | null
  isUp: boolean
  /** Counts the times that the link has come back, after which events may have been missed. */
  comebacks: number
}

/** The page's link to the service. In the app's own window, it is always up. */
export const useLink = create<LinkState>(() => ({ browser: null, isUp: true, comebacks: 0 }))

export const isBrowser = (): boolean => useLink.getState().browser !== null
export const isReadOnly = (): boolean => useLink.getState().browser?.readOnly === true

export function onComeback(listener: () => void): () => void {
  return useLink.subscribe((now, before) => now.comebacks !== before.comebacks && listener())
}
