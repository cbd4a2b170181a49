import type { Bridge } from '../../shared/bridge'

declare global {
  interface Window {
    tundra: Bridge
  }
}

export const tundra = window.tundra
export const isMac = navigator.userAgent.includes('Macintosh')
