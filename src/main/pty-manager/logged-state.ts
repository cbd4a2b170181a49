import { readBlocks } from '../../core/output/blocks'
import { type LogSource, openLog } from '../../core/output/log'
import { LOCAL_HOST } from '../../shared/session'
import { CarriedState } from './carried-state'

/** A pen that was set longer ago than this, and has not been reset since, is lost. */
const PEN_BYTES = 64 * 1024
/** Another host's log must cross the link. */
const MOST_REMOTE_BYTES = 1024 * 1024

/** What a session's log tells of its pen and modes, for the output that was not streamed. Each byte is read once. */
export class LoggedState {
  private readonly state = new CarriedState()
  private nextByte = 0
  private reading: Promise<unknown> = Promise.resolve()

  /** `null` if there is no log. */
  read(source: LogSource): Promise<CarriedState | null> {
    const read = (): Promise<CarriedState | null> => this.readOn(source)
    const result = this.reading.then(read, read)
    this.reading = result
    return result
  }

  private async readOn(source: LogSource): Promise<CarriedState | null> {
    const log = await openLog(source)
    if (log.endByte === 0) return null
    const oldest = log.host.id === LOCAL_HOST ? 0 : log.endByte - MOST_REMOTE_BYTES
    this.nextByte = Math.max(this.nextByte, log.start.byte, oldest)
    for await (const { bytes } of readBlocks(log, { byte: this.nextByte, line: 0 })) {
      this.nextByte += bytes.length
      if (log.endByte - this.nextByte > PEN_BYTES) this.state.skim(bytes)
      else this.state.watch(bytes)
    }
    return this.state
  }
}
