import { CLEARS_HISTORY } from '../../core/tmux/packed-history'
import { MOST_BYTES_AFTER_RESET, NEW_PANE, RESET } from '../../core/tmux/reset'
import type { Carried } from '../../core/tmux/snapshot'
import { KeyboardModes } from '../../shared/keyboard-modes'

const END = String.raw`(?:\x07|\x1b\\)`
/** What follows the ESC of a sequence whose effect can last for hours. Some modes change with every frame, and tmux has those. */
const LASTING = [
  String.raw`\[\?(?!(?:12|25|2026)[hl])[\d;]+[hl]`,
  String.raw`\[[<=>][\d;]*[umn]|\[\d? q|\[!p|c|\)[0B]`,
  String.raw`\](?:4|1[012]|104|11[012]|7770)(?:;[^\x07\x1b]*)?${END}`,
].join('|')
const PEN = String.raw`\[([\d;:]*)m|\([0B]|[78]|\[[su]|\]8;[^\x07\x1b]*${END}`
const SEQUENCE = new RegExp(String.raw`\x1b(?:${PEN}|${LASTING})|[\x0e\x0f]`, 'g')
const LASTING_SEQUENCE = new RegExp(String.raw`\x1b(?:${LASTING})`, 'g')
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]P][^\x07\x1b]*\x1b?|[()])?$/
const LONGEST_SEQUENCE = 2048

const RESETS_COLORS = /^0*(;|$)/
const KEPT_CHANGES = 64
/** Focus reports, bracketed paste, reverse wrapping and reports of the theme. */
const CARRIED_MODES = [1004, 2004, 45, 2031]
const ALTERNATE_SCREENS = [47, 1047, 1049]

/** What the next character is drawn with. Each part is the sequence that set it; a missing one is unknown. */
interface Pen {
  /** The changes of colour and style, from the last reset if `isReset`. */
  changes: string[]
  isReset: boolean
  charset?: string
  shift?: string
  link?: string
}

const unknownPen = (): Pen => ({ changes: [], isReset: false })
const defaultPen = (): Pen => ({ changes: [], isReset: true, charset: '', shift: '', link: '' })
const copyOf = (pen: Pen): Pen => ({ ...pen, changes: [...pen.changes] })
const numbersIn = (sequence: string): number[] =>
  sequence
    .replace(/[^\d;]/g, '')
    .split(';')
    .map(Number)

/** Follows, in a pane's output, what a snapshot cannot read from tmux: the pen, some modes and changed colours. */
export class CarriedState {
  readonly keyboard = new KeyboardModes()
  /** The output from a recent reset on, or ''. */
  afterReset = ''
  /** Set when the program returns to a cursor that it saved before the last snapshot, which only tmux knows. */
  hasLostCursor = false
  /** Whether the latest output that was watched emptied the scrollback. */
  hasClearedHistory = false
  private hasSavedCursor = true
  private isAlternate = false
  private pen = unknownPen()
  private savedPen = unknownPen()
  /** By name, the sequence that set a mode or a colour, or '' if it is back at its default. */
  private settings = new Map<string, string>()
  /** The names of what has been set since output was last skipped. */
  private readonly seen = new Set<string>()
  private unfinished = ''

  watch(bytes: Buffer): void {
    const text = this.unfinished + bytes.toString('latin1')
    this.hasClearedHistory = CLEARS_HISTORY.test(text)
    if (this.afterReset) this.keepAfterReset(this.afterReset + text.slice(this.unfinished.length))
    for (const { 0: sequence, 1: colors, index } of text.matchAll(SEQUENCE)) {
      if (colors !== undefined) this.changeColors(sequence, colors)
      else this.take(sequence)
      if (sequence === RESET) this.keepAfterReset(text.slice(index))
    }
    const tail = text.slice(
      Math.max(0, text.lastIndexOf('\x1b', text.length - 2), text.length - LONGEST_SEQUENCE),
    )
    this.unfinished = UNFINISHED.exec(tail)?.[0] ?? ''
  }

  /** Several times quicker than `watch`, for output so old that its pen no longer matters. */
  skim(bytes: Buffer): void {
    for (const sequence of bytes.toString('latin1').match(LASTING_SEQUENCE) ?? []) this.take(sequence)
    this.skip()
  }

  /** Output was skipped. Modes rarely change, but the pen is anyone's guess. */
  skip(): void {
    this.pen = unknownPen()
    this.seen.clear()
    this.unfinished = ''
    this.afterReset = ''
  }

  /** Takes what was skipped from a state that has seen all of the output, but perhaps not yet its very end. */
  fillFrom(whole: CarriedState): void {
    const own = [...this.settings].filter(([name]) => this.seen.has(name))
    this.settings = new Map([...whole.settings, ...own])
    if (!this.seen.has('keyboard')) this.keyboard.copyFrom(whole.keyboard)
    const changes = [...(this.pen.isReset ? [] : whole.pen.changes), ...this.pen.changes]
    this.pen = { ...whole.pen, ...this.pen, changes }
    if (!this.seen.has('saved')) this.savedPen = copyOf(whole.savedPen)
    this.afterReset ||= whole.afterReset
  }

  /** A snapshot has been taken, which shows this screen and has no saved cursor. */
  noteSnapshot(isAlternate: boolean): void {
    this.isAlternate = isAlternate
    this.hasSavedCursor = false
    this.hasLostCursor = false
  }

  toSequences(): Carried {
    const { changes, charset = '', shift = '', link = '' } = this.pen
    const keyboard = this.isAlternate ? this.keyboard.toSequences(true) : ''
    const last = [...this.settings.values(), keyboard, ...changes, charset, shift, link].join('')
    return { normal: this.keyboard.toSequences(false), last: Buffer.from(last, 'latin1').toString() }
  }

  private keepAfterReset(text: string): void {
    this.afterReset = text.length > MOST_BYTES_AFTER_RESET ? '' : text
  }

  private changeColors(sequence: string, parameters: string): void {
    const { pen } = this
    if (RESETS_COLORS.test(parameters)) {
      pen.changes = parameters.includes(';') ? [sequence] : []
      pen.isReset = true
    } else if (pen.changes.push(sequence) > 2 * KEPT_CHANGES) {
      // Of a change that is repeated, only the last matters.
      pen.changes = [...new Set(pen.changes.reverse())].slice(0, KEPT_CHANGES).reverse()
    }
  }

  private set(name: string, sequence: string): void {
    this.settings.set(name, sequence)
    this.seen.add(name)
  }

  private take(sequence: string): void {
    const [kind, last] = [sequence[1], sequence.at(-1)!]
    if (kind === undefined) this.pen.shift = sequence === '\x0e' ? sequence : ''
    else if (kind === '(') this.pen.charset = last === '0' ? sequence : ''
    else if (kind === ')') this.set('second charset', last === '0' ? sequence : '')
    else if (sequence === RESET || sequence === NEW_PANE) this.reset(sequence === NEW_PANE)
    else if (kind === ']') this.takeCommand(sequence)
    else if (kind === '7' || sequence === '\x1b[s') this.saveCursor()
    else if (kind === '8' || sequence === '\x1b[u') this.restoreCursor()
    else if (last === 'p') this.resetModes()
    else if (last === 'q') this.set('cursor', sequence === '\x1b[0 q' ? '' : sequence)
    else if (last === 'h' || last === 'l')
      for (const mode of numbersIn(sequence)) this.setMode(mode, last === 'h')
    else {
      this.keyboard.apply(sequence[2] + last, numbersIn(sequence), this.isAlternate)
      this.seen.add('keyboard')
    }
  }

  private setMode(mode: number, isOn: boolean): void {
    if (CARRIED_MODES.includes(mode)) this.set(`?${mode}`, isOn ? `\x1b[?${mode}h` : '')
    if (!ALTERNATE_SCREENS.includes(mode) || isOn === this.isAlternate) return
    this.isAlternate = isOn
    if (isOn) return
    this.keyboard.leaveAlternateScreen()
    // It brings back the pen from before, which for a shell is the default.
    if (mode === 1049) this.pen = { ...this.pen, changes: [], isReset: true }
  }

  private takeCommand(sequence: string): void {
    const [command = '', ...words] = sequence.slice(2, sequence.endsWith('\x07') ? -1 : -2).split(';')
    const setColor = (name: string, color = '?'): void => {
      if (color !== '?') this.set(`color ${name}`, color && `\x1b]${name};${color}\x07`)
    }
    if (command === '8') this.pen.link = words[1] ? sequence : ''
    else if (command === '4')
      for (let at = 0; at < words.length; at += 2) setColor(`4;${Number(words[at]) & 255}`, words[at + 1])
    else if (command === '104') {
      const all = Array.from({ length: 256 }, (_, index) => String(index))
      for (const index of words[0] ? words : all) setColor(`4;${Number(index) & 255}`, '')
    } else if (/^1\d$/.test(command)) setColor(command, words[0])
    else if (/^11\d$/.test(command)) setColor(command.slice(1), '')
  }

  private saveCursor(): void {
    this.savedPen = copyOf(this.pen)
    this.hasSavedCursor = true
    this.seen.add('saved')
  }

  private restoreCursor(): void {
    this.pen = { ...copyOf(this.savedPen), link: this.pen.link }
    if (!this.hasSavedCursor) this.hasLostCursor = true
  }

  private resetModes(): void {
    this.pen = defaultPen()
    this.saveCursor()
    for (const name of ['cursor', 'second charset', ...CARRIED_MODES.map((mode) => `?${mode}`)])
      this.set(name, '')
  }

  /** Changed colours outlast a reset, but not their pane. */
  private reset(isNewPane: boolean): void {
    this.resetModes()
    this.keyboard.reset()
    this.seen.add('keyboard')
    this.isAlternate = false
    if (!isNewPane) return
    this.settings.clear()
    this.afterReset = ''
  }
}
