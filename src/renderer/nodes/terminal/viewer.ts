import { FitAddon } from '@xterm/addon-fit'
import { SearchAddon } from '@xterm/addon-search'
import { Terminal } from '@xterm/xterm'
import type { Size } from '../../../shared/geometry'
import { FRAME } from '../../../shared/cells'
import { type SessionId, type Snapshot, type TerminalSize, terminalSize } from '../../../shared/session'
import { applyTmuxWidths } from '../../../shared/widths'
import { setDrawn } from '../../canvas/detail'
import { isMac, tundra } from '../../state/bridge'
import { useCamera } from '../../state/camera'
import { useLayout } from '../../state/layout'
import { useSelection } from '../../state/selection'
import { sessionOf } from '../../state/sessions'
import { useSettings } from '../../state/settings'
import { attempt } from '../../ui/notices'
import { useTheme } from '../../ui/theme'
import { pasteTransfer } from './attachments'
import { CommandMarks } from './command-marks'
import { Links } from './links'
import { useFont } from './font'
import { typeInto } from './typing'
import { distinctKeyText, type KeyProtocols, specialKeyText } from './special-keys'
import {
  allowCopying,
  appearance,
  copyOnSelect,
  copyWhatIsShown,
  correctForScale,
  fitSymbolsToCells,
  followKeyProtocols,
  forgetKeysOnBlur,
  leaveQueriesToTmux,
  shareCharacterWidths,
} from './xterm-setup'

/** Cancels any half-received sequence, then resets the terminal and empties its scrollback. */
const START_OVER = '\x18\x1bc\x1b[?25h'
const ACKNOWLEDGE_BYTES = 16 * 1024
const HOLD_MS = 300
/** Long enough for a terminal that comes into view to get its scrollback. */
const SEEK_MS = 3000
const FOCUS_LOST = '\x1b[O'
const IME_KEY_CODE = 229

/** One session's xterm. It outlives the component that shows it, so that coming back is instant. */
export class Viewer {
  readonly xterm: Terminal
  readonly search = new SearchAddon()
  readonly marks: CommandMarks
  private readonly element = document.createElement('div')
  private readonly fit = new FitAddon()
  private readonly keyProtocols: () => KeyProtocols
  private hasContents = false
  private isRestoring = false
  private unacknowledged = 0
  private readonly held: Uint8Array[] = []
  private holdTimer: number | undefined
  /** Where the user was reading, kept until a snapshot has the scrollback to return to. */
  private scrolledUp: number | null = null
  private sought: { text: string; until: number } | null = null

  constructor(private readonly id: SessionId) {
    const { cols, rows } = sessionOf(id) ?? { cols: 80, rows: 24 }
    const xterm = new Terminal({
      ...appearance(),
      cols,
      rows,
      allowProposedApi: true,
      macOptionClickForcesSelection: true,
      // `Links` opens them. With no handler, xterm would on a plain click.
      linkHandler: { activate() {} },
    })
    this.xterm = xterm
    applyTmuxWidths(xterm)
    xterm.loadAddon(this.search)
    xterm.loadAddon(this.fit)
    this.element.style.height = '100%'
    this.keyProtocols = followKeyProtocols(xterm)
    this.marks = new CommandMarks(xterm, id)
    leaveQueriesToTmux(xterm)
    allowCopying(
      xterm,
      (text) => useSelection.getState().focused === id && void tundra.app.writeClipboard(text),
    )
    xterm.onKey(() => (this.scrolledUp &&= 0))
    // When a snapshot turns focus reports on, xterm sends one. The program knows already that it has no focus.
    xterm.onData((keys) => (this.isRestoring && keys === FOCUS_LOST) || typeInto(id, keys))
    xterm.onBinary((bytes) => tundra.terminal.writeBinary(id, bytes))
    xterm.attachCustomKeyEventHandler((event) => this.shouldXtermHandle(event))
    this.element.addEventListener('paste', (event) => this.takePaste(event), true)
  }

  get isShown(): boolean {
    return this.element.parentElement !== null
  }

  show(parent: HTMLElement): void {
    // This comes first, so that the main process takes the snapshot while the xterm is being built.
    tundra.terminal.view(this.id, { hasContents: this.hasContents })
    parent.append(this.element)
    if (!this.xterm.element) {
      this.xterm.open(this.element)
      this.xterm.loadAddon(new Links(this.xterm, this.id))
      correctForScale(this.xterm)
      copyWhatIsShown(this.xterm)
      forgetKeysOnBlur(this.xterm)
      shareCharacterWidths(this.xterm)
      fitSymbolsToCells(this.xterm)
      copyOnSelect(this.xterm, (text) => attempt('Nothing was copied', () => tundra.app.writeClipboard(text)))
    }
    setDrawn(this.id, this.hasContents)
  }

  /** Takes the xterm out of the page. It stops drawing, but still receives the session's output. */
  park(): void {
    this.element.remove()
    setDrawn(this.id, false)
  }

  /** The columns and rows that fit, by the xterm's own measure, if the page shows it in a node of this size. */
  sizeIn(box: Size): TerminalSize | undefined {
    const { offsetWidth, offsetHeight } = this.element
    const [across, down] = [box.width - FRAME.left, box.height - FRAME.title - FRAME.top - FRAME.bottom]
    const isLaidOut = Math.abs(offsetWidth - across) <= 1 && Math.abs(offsetHeight - down) <= 1
    return isLaidOut ? terminalSize.safeParse(this.fit.proposeDimensions()).data : undefined
  }

  /** Shows a snapshot. One write both clears and refills the xterm, so no frame shows an empty terminal. */
  restore({ cols, rows, data, isPartial }: Snapshot): void {
    const { xterm } = this
    this.writeHeld()
    // Output that is still queued belongs to the old size.
    xterm.write('', () => {
      this.scrolledUp ??= xterm.buffer.active.baseY - xterm.buffer.active.viewportY
      this.marks.clear()
      xterm.resize(cols, rows)
      this.isRestoring = true
    })
    xterm.write(START_OVER + data, () => {
      this.hasContents = true
      this.isRestoring = false
      setDrawn(this.id, this.isShown)
      if (isPartial) return
      xterm.scrollToLine(Math.max(0, xterm.buffer.active.baseY - (this.scrolledUp ?? 0)))
      this.scrolledUp = null
      this.marks.recover()
      this.selectSought()
    })
  }

  /** Scrolls to the latest line with this text, if the scrollback has one, and selects it. */
  seek(text: string): void {
    this.sought = { text, until: performance.now() + SEEK_MS }
    this.selectSought()
  }

  private selectSought(): void {
    if (!this.hasContents || !this.sought || performance.now() > this.sought.until) return
    this.xterm.clearSelection()
    this.search.findPrevious(this.sought.text, { caseSensitive: true })
  }

  /**
   * Takes new output. While the camera moves it is drawn in batches, because redrawing text would make the
   * move stutter.
   */
  receive(bytes: Uint8Array): void {
    this.held.push(bytes)
    if (!this.isShown || !useCamera.getState().isMoving) return this.writeHeld()
    // The delay is random, or all terminals would redraw in the same frame.
    this.holdTimer ??= window.setTimeout(() => this.writeHeld(), HOLD_MS * (0.5 + Math.random()))
  }

  private writeHeld(): void {
    clearTimeout(this.holdTimer)
    this.holdTimer = undefined
    for (const bytes of this.held.splice(0)) this.write(bytes)
  }

  private write(bytes: Uint8Array): void {
    this.xterm.write(bytes, () => {
      this.unacknowledged += bytes.length
      if (this.unacknowledged < ACKNOWLEDGE_BYTES) return
      tundra.terminal.acknowledge(this.id, this.unacknowledged)
      this.unacknowledged = 0
    })
  }

  dispose(): void {
    this.park()
    clearTimeout(this.holdTimer)
    this.marks.clear()
    this.xterm.dispose()
  }

  /** tmux knows whether the program wants a paste bracketed. An xterm that attached later does not. */
  private takePaste(event: ClipboardEvent): void {
    event.preventDefault()
    event.stopPropagation()
    this.xterm.scrollToBottom()
    if (event.clipboardData) pasteTransfer(this.id, event.clipboardData)
  }

  private shouldXtermHandle(event: KeyboardEvent): boolean {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return true
    // Keys that are typed into several terminals at once must suit them all.
    const isAlone = !useSelection.getState().broadcast.includes(this.id)
    const keys = (isAlone && distinctKeyText(event, this.keyProtocols())) || specialKeyText(event, isMac)
    if (!keys) return true
    event.preventDefault()
    if (event.type === 'keydown') this.xterm.input(keys)
    return false
  }
}

/** Every xterm, shown or parked. Main's policies decide when a parked one goes. */
const viewers = new Map<SessionId, Viewer>()

export const viewerOf = (id: SessionId | null): Viewer | undefined => (id ? viewers.get(id) : undefined)

export function obtainViewer(id: SessionId): Viewer {
  const viewer = viewers.get(id) ?? new Viewer(id)
  viewers.set(id, viewer)
  return viewer
}

export function disposeViewer(id: SessionId): void {
  viewers.get(id)?.dispose()
  viewers.delete(id)
}

function restyle(): void {
  const options = appearance()
  for (const { xterm } of viewers.values()) xterm.options = options
  const { foreground, background, cursor, ansi } = useTheme.getState().scheme
  tundra.terminal.setColors({ foreground, background, cursor, ansi })
}

export function connectViewers(): void {
  tundra.terminal.onSnapshot(({ id, snapshot }) => viewers.get(id)?.restore(snapshot))
  tundra.terminal.onOutput(({ id, bytes }) => viewers.get(id)?.receive(bytes))
  // An xterm that came back into view in the meantime is kept, because it has already asked for a new stream.
  tundra.terminal.onRelease((id) => viewers.get(id)?.isShown || disposeViewer(id))
  useLayout.subscribe(({ nodes }) => {
    for (const id of viewers.keys()) {
      if (nodes[id]) continue
      disposeViewer(id)
      tundra.terminal.forget(id)
    }
  })
  for (const store of [useSettings, useTheme, useFont]) store.subscribe(restyle)
  restyle()
}
