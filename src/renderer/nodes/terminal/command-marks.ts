import type { IMarker, Terminal } from '@xterm/xterm'
import { commandLineAbove, type PastCommand, readMark } from '../../../shared/command-marks'
import type { SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'

/**
 * Several snapshots arrive in a row after heavy output or a return to view. Marks are recovered this long
 * after the last.
 */
const RECOVER_MS = 300

/** Marks each command's line, from the shell integration's OSC 133. */
export class CommandMarks {
  private markers: IMarker[] = []
  private running: IMarker | null = null
  private timer: number | undefined

  constructor(
    private readonly xterm: Terminal,
    private readonly id: SessionId,
  ) {
    xterm.parser.registerOscHandler(133, (data) => {
      const mark = readMark(data)
      if (mark?.kind === 'start' && xterm.buffer.active.type === 'normal')
        this.running = this.mark(commandLineAbove(xterm.buffer.active).row)
      if (mark?.kind === 'end') {
        if (this.running) this.showOutcome(this.running, mark.exitCode)
        this.running = null
      }
      return true
    })
  }

  /** Scrolls the previous or next command to the top. */
  jump(direction: -1 | 1): void {
    const { viewportY, baseY } = this.xterm.buffer.active
    const rows = this.markers.map(({ line }) => line).filter((row) => row >= 0)
    this.xterm.scrollToLine(
      direction < 0
        ? (rows.findLast((row) => row < viewportY) ?? 0)
        : (rows.find((row) => row > viewportY) ?? baseY),
    )
  }

  clear(): void {
    clearTimeout(this.timer)
    this.timer = undefined
    for (const marker of this.markers.splice(0)) marker.dispose()
    this.running = null
  }

  /** tmux does not keep marks, so after a snapshot they are taken from the log and matched to rows by text. */
  recover(): void {
    const timer = window.setTimeout(() => {
      tundra.output.pastCommands(this.id).then(
        (commands) => this.timer === timer && this.restore(commands),
        () => {},
      )
    }, RECOVER_MS)
    this.timer = timer
  }

  private restore(commands: PastCommand[]): void {
    const buffer = this.xterm.buffer.active
    if (buffer.type !== 'normal' || commands.length === 0) return
    this.clear()
    const rows = Array.from(
      { length: buffer.baseY + buffer.cursorY },
      (_, row) => buffer.getLine(row)?.translateToString(true).trimEnd() ?? '',
    )
    let below = rows.length
    for (const { text, exitCode } of commands.toReversed()) {
      const isItsRow = (row: string, at: number): boolean =>
        at < below &&
        row !== '' &&
        (row === text || (text.startsWith(row) && Boolean(buffer.getLine(at + 1)?.isWrapped)))
      const row = rows.findLastIndex(isItsRow)
      if (row < 0) continue
      const marker = this.mark(row)
      if (exitCode !== null) this.showOutcome(marker, exitCode)
      else this.running ??= marker
      below = row
    }
    this.markers.reverse()
  }

  private mark(row: number): IMarker {
    const { baseY, cursorY } = this.xterm.buffer.active
    const marker = this.xterm.registerMarker(row - baseY - cursorY)
    this.markers = [...this.markers.filter(({ isDisposed }) => !isDisposed), marker]
    return marker
  }

  private showOutcome(marker: IMarker, exitCode: number): void {
    if (exitCode === 0) return
    this.xterm.registerDecoration({ marker })?.onRender((element) => {
      element.classList.add('failed-command')
      element.title = `Exit ${exitCode}`
    })
  }
}
