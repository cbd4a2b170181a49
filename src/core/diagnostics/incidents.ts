import { EventEmitter } from 'node:events'

/** Something went wrong that no call fails for, because it was mended or worked around. */
export interface Incident {
  kind: 'socket-deleted' | 'server-stopped' | 'file-damaged' | 'script-damaged' | 'tmux-setting'
  title: string
  detail: string
}

/** Core reports them here. The app shows or logs them, and the CLI prints them. */
export const incidents = new EventEmitter<{ incident: [Incident] }>()

export const reportIncident = (incident: Incident): void => void incidents.emit('incident', incident)
