import { EventEmitter } from 'node:events'

/** Something went wrong that no call fails for, because it was mended or worked around. */
export interface Incident {
  kind: 'socket-deleted' | 'server-stopped' | 'file-damaged' | 'script-damaged' | 'tmux-setting'
  title: string
  detail: string
}

/** Core reports an installation's incidents here. The app shows or logs them, and the CLI prints them. */
export class Incidents extends EventEmitter<{ incident: [Incident] }> {
  report(incident: Incident): void {
    this.emit('incident', incident)
  }
}
