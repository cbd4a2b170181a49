import { contextBridge, ipcRenderer, webUtils } from 'electron'
import { mapContracts, serviceContract } from '../shared/bridge'
import type { Answer } from '../shared/bridge/declare'
import { desktopContract } from '../shared/bridge/desktop'

async function call(channel: string, args: unknown[]): Promise<unknown> {
  const answer = (await ipcRenderer.invoke(channel, args)) as Answer
  if (!answer.ok) throw new Error(answer.message)
  return answer.value
}

function subscribe(channel: string, listener: (payload: unknown) => void): () => void {
  const forward = (_event: unknown, payload: unknown): void => listener(payload)
  ipcRenderer.on(channel, forward)
  return () => void ipcRenderer.off(channel, forward)
}

const areas = mapContracts([serviceContract, desktopContract], ({ kind }, channel) => {
  if (kind === 'event') return (listener: (payload: unknown) => void) => subscribe(channel, listener)
  return (...args: unknown[]) => (kind === 'call' ? call(channel, args) : ipcRenderer.send(channel, args))
})

contextBridge.exposeInMainWorld('tundra', {
  ...areas,
  files: { pathOf: (file: File) => webUtils.getPathForFile(file) },
})
