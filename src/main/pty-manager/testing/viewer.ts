import headless, { type IBuffer, type IBufferCell, type Terminal } from '@xterm/headless'
import { onTestFinished } from 'vitest'
import type { Installation } from '../../../core/installation'
import type { LiveSession } from '../../../core/model/session'
import { forgetClearedRows } from '../../../core/sessions/cleared-history'
import { copiedText } from '../../../shared/copied-text'
import type { TerminalSize } from '../../../shared/session'
import { applyTmuxWidths } from '../../../shared/widths'
import { Connection } from '../connection'
import type { Feed } from '../feed'
import { LoggedState } from '../logged-state'

export async function connect(installation: Installation): Promise<Connection> {
  const connection = new Connection(() => installation.server('local'))
  await connection.connect()
  onTestFinished(() => connection.close())
  return connection
}

export function createTerminal({ cols, rows }: TerminalSize, scrollback = 5000): Terminal {
  const terminal = new headless.Terminal({ cols, rows, scrollback, allowProposedApi: true, logLevel: 'off' })
  applyTmuxWidths(terminal)
  return terminal
}

interface TestViewer {
  terminal: Terminal
  seen: { snapshots: number; bytes: number; sinceSnapshot: number }
  stream: Feed
  rows: () => Promise<string[]>
  text: () => Promise<string>
  close: () => void
}

/** A viewer as the renderer has it, with a terminal that needs no page. */
export function view(
  connection: Connection,
  session: LiveSession,
  { scrollback = 5000, acknowledges = true } = {},
): TestViewer {
  const terminal = createTerminal(session.pane, scrollback)
  const seen = { snapshots: 0, bytes: 0, sinceSnapshot: 0 }
  const logged = new LoggedState()
  const stream = connection.follow(
    session.pane,
    {
      snapshot({ data }) {
        Object.assign(seen, { snapshots: seen.snapshots + 1, sinceSnapshot: 0 })
        terminal.write(`\x18\x1bc${data}`)
      },
      output(bytes) {
        seen.bytes += bytes.length
        seen.sinceSnapshot += bytes.length
        terminal.write(bytes, () => acknowledges && stream.acknowledge(bytes.length))
      },
      scrollbackLines: () => scrollback,
    },
    {
      readLog: () => logged.read(session),
      forgetClearedRows: () => forgetClearedRows(session, session.pane),
    },
  )!
  const rows = async () => {
    await new Promise<void>((resolve) => terminal.write('', resolve))
    const buffer = terminal.buffer.active
    return Array.from({ length: buffer.length }, (_, row) =>
      buffer.getLine(row)!.translateToString(true).trimEnd(),
    )
  }
  const text = async () => (await rows()).join('\n').trimEnd()
  return { terminal, seen, rows, text, stream, close: () => stream.close() }
}

interface Core {
  writeSync(data: string | Uint8Array): void
  coreService: { isCursorHidden: boolean; decPrivateModes: { cursorStyle?: string } }
  coreMouseService: { activeEncoding: string }
  _oscLinkService: { getLinkData(id: number): { uri: string } | undefined }
}

const coreOf = (terminal: Terminal) => (terminal as unknown as { _core: Core })._core

export const writeNow = (terminal: Terminal, data: string | Uint8Array): void =>
  coreOf(terminal).writeSync(data)

type Cell = IBufferCell & { hasExtendedAttrs(): number; extended: { urlId: number; underlineStyle: number } }

/** What is left out of a comparison, because that tmux cannot hold it. */
export interface Blindness {
  links?: boolean
  blankCells?: boolean
  wraps?: boolean
}

function styleOf(terminal: Terminal, cell: Cell, blind: Blindness) {
  const color = (isDefault: boolean, isRgb: boolean, value: number) =>
    isDefault ? '' : isRgb ? `#${value.toString(16)}` : value
  const linkId = cell.hasExtendedAttrs() ? cell.extended.urlId : 0
  const isBlank = cell.getChars().trim() === ''
  if (isBlank && blind.blankCells) return ''
  const background = color(cell.isBgDefault(), cell.isBgRGB(), cell.getBgColor())
  // A space shows nothing of its other attributes.
  if (isBlank && !cell.isInverse() && !cell.isUnderline() && !cell.isStrikethrough())
    return background === '' ? '' : `/${background}`
  const flags = {
    b: cell.isBold(),
    d: cell.isDim(),
    i: cell.isItalic(),
    v: cell.isInverse(),
    s: cell.isStrikethrough(),
    o: cell.isOverline(),
    k: cell.isBlink(),
    h: cell.isInvisible(),
    u: !linkId && !blind.links && cell.isUnderline(),
  }
  const letters = Object.entries(flags).flatMap(([letter, isOn]) => (isOn ? letter : []))
  const link = linkId && !blind.links ? coreOf(terminal)._oscLinkService.getLinkData(linkId)?.uri : ''
  const style = `${color(cell.isFgDefault(), cell.isFgRGB(), cell.getFgColor())}/${background}${letters.join('')}${link}`
  return style === '/' ? '' : style
}

function styledRows(terminal: Terminal, buffer: IBuffer, blind: Blindness) {
  return Array.from({ length: buffer.length }, (_, at) => {
    const line = buffer.getLine(at)!
    let [text, before] = ['', '']
    for (let x = 0; x < terminal.cols; x++) {
      const cell = line.getCell(x) as Cell
      if (cell.getWidth() === 0) continue
      const style = styleOf(terminal, cell, blind)
      text += (style === before ? '' : `‹${style}›`) + (cell.getChars() || ' ')
      before = style
    }
    return text.trimEnd()
  })
}

export interface Description {
  rows: string[]
  covered: string[] | null
  copy: string
  cursor: unknown[]
  modes: object
}

/** Everything about a terminal that a user or a program could notice. */
export function describeTerminal(terminal: Terminal, blind: Blindness = {}): Description {
  const { active, normal } = terminal.buffer
  const { coreService, coreMouseService } = coreOf(terminal)
  return {
    rows: styledRows(terminal, active, blind),
    covered: active.type === 'alternate' ? styledRows(terminal, normal, blind) : null,
    copy: blind.wraps ? '' : copiedText(active, { x: 0, y: 0 }, { x: terminal.cols, y: active.length - 1 }),
    cursor: [
      active.cursorX,
      active.cursorY,
      coreService.isCursorHidden,
      coreService.decPrivateModes.cursorStyle,
    ],
    modes: {
      ...terminal.modes,
      synchronizedOutputMode: false,
      mouseEncoding: coreMouseService.activeEncoding,
    },
  }
}
