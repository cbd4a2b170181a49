// The only file that imports CodeMirror. It is loaded when the first diff is shown.
import { LanguageDescription, syntaxHighlighting } from '@codemirror/language'
import { languages } from '@codemirror/language-data'
import { getChunks, unifiedMergeView } from '@codemirror/merge'
import { EditorState, type Extension, StateEffect, StateField } from '@codemirror/state'
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightActiveLineGutter,
  lineNumbers,
  WidgetType,
} from '@codemirror/view'
import { classHighlighter } from '@lezer/highlight'
import { linesOf } from '../../../shared/review'

/** Comparing holds up every terminal's keys, so past this it settles for a coarser diff. */
const DIFF_LIMITS = { scanLimit: 20_000, timeout: 25 }
const MARGIN_PX = 60

/** An element that the caller fills, shown below a line. */
export interface Slot {
  line: number
  element: HTMLElement
}

class SlotWidget extends WidgetType {
  constructor(readonly element: HTMLElement) {
    super()
  }
  override eq(other: SlotWidget): boolean {
    return other.element === this.element
  }
  toDOM(): HTMLElement {
    return this.element
  }
}

const setSlots = StateEffect.define<DecorationSet>()
const slotField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (slots, { effects, changes }) =>
    effects.find((effect) => effect.is(setSlots))?.value ?? slots.map(changes),
  provide: (field) => EditorView.decorations.from(field),
})

export async function languageFor(path: string): Promise<Extension> {
  return (await LanguageDescription.matchFilename(languages, path.split('/').at(-1)!)?.load()) ?? []
}

/** The one edit that turns a text into another, so that what is around it keeps its place on screen. */
function editBetween(old: string, text: string): { from: number; to: number; insert: string } {
  const shortest = Math.min(old.length, text.length)
  let [from, tail] = [0, 0]
  while (from < shortest && old[from] === text[from]) from++
  while (tail < shortest - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++
  return { from, to: old.length - tail, insert: text.slice(from, text.length - tail) }
}

interface Options {
  parent: HTMLElement
  label: string
  language: Extension
  before: string
  after: string
  onLineNumber: (line: number) => void
}

/** One file, read-only, with what was removed shown between its lines. */
export class DiffEditor {
  private readonly view: EditorView
  /** A comment grows as it is typed, and the line numbers below it have to follow. */
  private readonly slotSizes = new ResizeObserver(() => this.view.requestMeasure())

  constructor({ parent, label, language, before, after, onLineNumber }: Options) {
    const mousedown = (view: EditorView, { from }: { from: number }): boolean => {
      onLineNumber(view.state.doc.lineAt(from).number)
      return true
    }
    const extensions = [
      EditorState.readOnly.of(true),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': label, inputmode: 'none' }),
      lineNumbers({ domEventHandlers: { mousedown } }),
      highlightActiveLineGutter(),
      language,
      syntaxHighlighting(classHighlighter),
      unifiedMergeView({
        original: before,
        mergeControls: false,
        highlightChanges: before !== '' && after !== '',
        diffConfig: DIFF_LIMITS,
      }),
      slotField,
    ]
    this.view = new EditorView({ parent, doc: after, extensions })
  }

  /** The line of the cursor. */
  get line(): number {
    const { doc, selection } = this.view.state
    return doc.lineAt(selection.main.head).number
  }

  get topLine(): number {
    const { view } = this
    return view.state.doc.lineAt(view.lineBlockAtHeight(view.scrollDOM.scrollTop + MARGIN_PX).from).number
  }

  /** Shows the file's new text. */
  update(after: string): void {
    const changes = editBetween(this.view.state.doc.toString(), linesOf(after).join('\n'))
    if (changes.from < changes.to || changes.insert) this.keepingFocus(() => this.view.dispatch({ changes }))
  }

  showSlots(slots: Slot[]): void {
    this.slotSizes.disconnect()
    for (const { element } of slots) {
      // Its height must include the margins of what is in it.
      element.style.display = 'flow-root'
      this.slotSizes.observe(element)
    }
    const { doc } = this.view.state
    const widgets = slots.map(({ line, element }) =>
      Decoration.widget({ widget: new SlotWidget(element), block: true, side: 1 }).range(
        doc.line(Math.min(line, doc.lines)).to,
      ),
    )
    this.keepingFocus(() => this.view.dispatch({ effects: setSlots.of(Decoration.set(widgets, true)) }))
  }

  goTo(line: number): void {
    const { doc } = this.view.state
    const anchor = doc.line(Math.min(line, doc.lines)).from
    this.view.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: 'start', yMargin: MARGIN_PX }),
    })
  }

  /** Goes to the next or the previous change after line `from`. False if there is none. */
  step(direction: 1 | -1, from = this.line): boolean {
    const { state } = this.view
    const starts = (getChunks(state)?.chunks ?? []).map(
      ({ fromB }) => state.doc.lineAt(Math.min(fromB, state.doc.length)).number,
    )
    const next = direction > 0 ? starts.find((line) => line > from) : starts.findLast((line) => line < from)
    if (next !== undefined) this.goTo(next)
    return next !== undefined
  }

  destroy(): void {
    this.slotSizes.disconnect()
    this.view.destroy()
  }

  /** A slot that moves in the page loses the keyboard, perhaps in the middle of a word. */
  private keepingFocus(change: () => void): void {
    const active = document.activeElement
    change()
    if (active instanceof HTMLTextAreaElement && active !== document.activeElement)
      active.focus({ preventScroll: true })
  }
}
