import type { ITerminalAddon, Terminal } from '@xterm/xterm'
import { messageOf } from '../../../shared/errors'
import type { SessionId } from '../../../shared/session'
import { isMac, tundra } from '../../state/bridge'
import { attempt } from '../../ui/notices'
import { type Cell, type Line, lineAt } from './line-at'
import { type PathLink, pathsAt, type Span, type Target, targetOf, urlAt } from './link-parser'
import { openInEditor, openUrl } from './open-link'
import { hyperlinkAt } from './xterm-setup'

interface Link {
  cells: Line['cells']
  /** Where it leads, which for an OSC 8 link may be anywhere, whatever its text says. */
  label: string
  open(): Promise<void>
}

/** A pointer that has moved further than this was selecting text. */
const CLICK_PX = 5
const MODIFIER = isMac ? 'Cmd' : 'Ctrl'
const hasModifier = (event: MouseEvent | KeyboardEvent): boolean => (isMac ? event.metaKey : event.ctrlKey)
const isSameCell = (a: Cell | null, b: Cell | null): boolean => a?.row === b?.row && a?.column === b?.column
const cellsOf = (line: Line, { start, end }: Span): Line['cells'] => line.cells.slice(start, end)
const percent = (part: number, whole: number): string => `${(part / whole) * 100}%`

/**
 * Marks the link under the pointer, and opens it on a click with Ctrl or Cmd. xterm's own links answer a plain click,
 * miss one that comes before their lookup has ended, and report it to the program as well.
 */
export class Links implements ITerminalAddon {
  private readonly screen: HTMLElement
  private readonly marks = Object.assign(document.createElement('div'), { className: 'link-marks' })
  private readonly disposed = new AbortController()
  private pointer: MouseEvent | null = null
  private hovered: { cell: Cell; isArmed: boolean; text: string; top: number } | null = null
  private isLookingUp = false

  /** Call this after the xterm's `open`. */
  constructor(
    private readonly xterm: Terminal,
    private readonly id: SessionId,
  ) {
    this.screen = xterm.element!.querySelector<HTMLElement>('.xterm-screen')!
  }

  activate(): void {
    this.screen.append(this.marks)
    const options = { signal: this.disposed.signal, capture: true }
    const follow = (event: MouseEvent): void => {
      this.pointer = event.type === 'mouseleave' ? null : event
      this.hover(hasModifier(event))
    }
    const onKey = (event: KeyboardEvent): void => {
      if (hasModifier(event) !== (this.hovered?.isArmed ?? false)) this.hover(hasModifier(event))
    }
    this.screen.addEventListener('mousemove', follow, options)
    this.screen.addEventListener('mouseleave', follow, { signal: this.disposed.signal })
    this.screen.addEventListener('mousedown', (event) => this.press(event), options)
    for (const type of ['keydown', 'keyup'] as const) addEventListener(type, onKey, options)
    addEventListener('blur', () => this.hover(false), { signal: this.disposed.signal })
    this.xterm.onRender(() => this.followText())
  }

  dispose(): void {
    this.disposed.abort()
  }

  /** The box on screen is measured, so that the canvas's zoom does not matter. */
  private cellUnder({ clientX, clientY }: MouseEvent): Cell | null {
    const { left, top, width, height } = this.screen.getBoundingClientRect()
    const { cols, rows, buffer } = this.xterm
    const column = Math.floor(((clientX - left) / width) * cols)
    const row = Math.floor(((clientY - top) / height) * rows)
    const isInside = column >= 0 && column < cols && row >= 0 && row < rows
    return isInside ? { column, row: row + buffer.active.viewportY } : null
  }

  /** Paths are looked for only while the modifier is held, since that asks the terminal's host. */
  private async linkAt(cell: Cell, looksForPaths: boolean): Promise<Link | null> {
    const { cols, buffer } = this.xterm
    const line = lineAt(buffer.active, cols, cell)
    const address = hyperlinkAt(this.xterm, cell)
    if (address) {
      const isOutside = (other: Cell): boolean => hyperlinkAt(this.xterm, other) !== address
      const start = line.cells.findLastIndex((other, at) => at < line.index && isOutside(other)) + 1
      const end = line.cells.findIndex((other, at) => at > line.index && isOutside(other))
      return this.linkTo(targetOf(address), line.cells.slice(start, end < 0 ? undefined : end), address)
    }
    const url = urlAt(line.text, line.index)
    if (url) return this.linkTo(url.target, cellsOf(line, url), line.text.slice(url.start, url.end))
    if (!looksForPaths || line.index < 0) return null

    const neighbours = (rows: number): string | undefined => {
      const row = rows < 0 ? line.cells[0]!.row + rows : line.cells.at(-1)!.row + rows
      if (row < 0 || row >= buffer.active.length) return undefined
      // Only the first row of a wrapped line gives its text.
      return buffer.active.getLine(row)!.isWrapped ? '' : lineAt(buffer.active, cols, { row, column: 0 }).text
    }
    const joined = lineAt(buffer.active, cols, cell, { joinsFullRows: true })
    for (const each of joined.text === line.text ? [line] : [joined, line]) {
      const guesses = pathsAt(each.text, each.index, neighbours)
      const found = guesses.length > 0 && (await tundra.links.find(this.id, guesses))
      if (!found) continue
      const guess = guesses[found.index]!
      const place = { path: found.path, line: guess.line, column: guess.column }
      const label = Object.values(place).filter(Boolean).join(':')
      return { cells: cellsOf(each, guess), label, open: () => openInEditor(this.id, place) }
    }
    return null
  }

  private linkTo(target: Target, cells: Link['cells'], label: string): Link {
    const open = (): Promise<void> =>
      target.kind === 'url' ? openUrl(this.id, target.url) : this.openFileLink(target)
    return { cells, label, open }
  }

  private async openFileLink({ path, machine, line, column }: PathLink): Promise<void> {
    const found = await tundra.links.find(this.id, [{ path, machine }])
    if (!found) throw new Error(`${machine ? `${machine}:` : ''}${path} is not on this terminal’s machine.`)
    await openInEditor(this.id, { path: found.path, line, column })
  }

  /** Finding the cell lays the page out, which would delay the echo of every key, so it waits for a real change. */
  private followText(): void {
    if (!this.hovered) return
    const { cell, isArmed, text, top } = this.hovered
    const { active } = this.xterm.buffer
    if (active.viewportY !== top || active.getLine(cell.row)?.translateToString() !== text)
      this.hover(isArmed)
  }

  private hover(isArmed: boolean): void {
    const cell = this.pointer && !this.pointer.buttons ? this.cellUnder(this.pointer) : null
    const text = cell && this.xterm.buffer.active.getLine(cell.row)?.translateToString()
    const last = this.hovered
    if (!cell || !text) {
      this.hovered = null
      if (last) this.mark(null)
    } else if (!isSameCell(cell, last?.cell ?? null) || last?.isArmed !== isArmed || last.text !== text) {
      this.hovered = { cell, isArmed, text, top: this.xterm.buffer.active.viewportY }
      void this.lookUp()
    }
  }

  /** One lookup runs at a time, or a sweep of the pointer would queue a call to the host for each cell. */
  private async lookUp(): Promise<void> {
    const asked = this.hovered
    if (!asked || this.isLookingUp) return
    this.isLookingUp = true
    const link = await this.linkAt(asked.cell, asked.isArmed).catch((error: unknown) => ({
      cells: [],
      label: messageOf(error),
    }))
    this.isLookingUp = false
    if (this.hovered === asked) this.mark(link)
    else await this.lookUp()
  }

  private mark(link: Omit<Link, 'open'> | null): void {
    const { hovered, xterm, screen } = this
    if (!link && !this.marks.hasChildNodes()) return
    const isArmed = Boolean(link && hovered?.isArmed)
    screen.toggleAttribute('data-on-link', isArmed)
    screen.title = link && !isArmed ? `${MODIFIER}+click to open ${link.label}` : ''
    this.marks.replaceChildren()
    if (!link || !hovered) return

    const add = (className: string, style: Partial<CSSStyleDeclaration>, textContent = ''): void => {
      const element = Object.assign(document.createElement('div'), { className, textContent })
      Object.assign(element.style, style)
      this.marks.append(element)
    }
    const top = xterm.buffer.active.viewportY
    for (const [row, cells] of Map.groupBy(link.cells, (cell) => cell.row - top)) {
      const [{ column }, last] = [cells[0]!, cells.at(-1)!]
      add('link-underline', {
        top: percent(row, xterm.rows),
        height: percent(1, xterm.rows),
        left: percent(column, xterm.cols),
        width: percent(last.column + last.width - column, xterm.cols),
      })
    }
    // The label keeps to the half of the terminal where the pointer is not.
    const side = hovered.cell.row - top < xterm.rows / 2 ? 'bottom' : 'top'
    if (isArmed) add('link-target surface', { [side]: '0' }, link.label)
  }

  private press(down: MouseEvent): void {
    const cell = down.isTrusted && down.button === 0 && hasModifier(down) && this.cellUnder(down)
    if (!cell) return
    // A program that tracks the mouse must not get a click that opens a link, so the press waits for the lookup.
    const isHeldBack = this.xterm.modes.mouseTrackingMode !== 'none'
    if (isHeldBack) {
      down.preventDefault()
      down.stopPropagation()
    }
    let up: MouseEvent | undefined
    const released = new Promise<MouseEvent>((resolve) =>
      addEventListener('mouseup', (event) => resolve((up = event)), { once: true, capture: true }),
    )
    attempt('The link was not opened', async () => {
      const link = await this.linkAt(cell, true)
      if (!link) {
        for (const event of isHeldBack ? [down, up] : [])
          if (event) this.screen.dispatchEvent(new MouseEvent(event.type, event))
        return
      }
      const { clientX, clientY } = await released
      const isClick = Math.hypot(clientX - down.clientX, clientY - down.clientY) <= CLICK_PX
      // The second press of a double click opens nothing more.
      if (isClick && down.detail < 2) await link.open()
    })
  }
}
