import { create } from 'zustand'
import type { MenuItem } from '../../shared/bridge/desktop'
import type { Point } from '../../shared/geometry'
import { attempt, showNotice, withdrawNotice } from '../ui/notices'
import { isMac, tundra } from './bridge'
import { isBrowser, isReadOnly } from './link'
import { useGlobalSettings } from './settings'
import {
  type Bindable,
  type Bindings,
  chordOf,
  display,
  inBrowser,
  resolveBindings,
  spell,
} from './shortcuts'

export interface Command extends Bindable {
  /** Other words that find it in the palette. */
  keywords?: string
  /** A browser does not offer it. */
  isDesktopOnly?: boolean
  /** Whether it applies at the moment. */
  when?(): unknown
  /** `at` is where on the canvas it was asked for, if by pointer. */
  run(at?: Point): unknown
}

/** Commands that stand together in a menu. */
export interface Section {
  menu: MenuItem['menu']
  commands: Command[]
}

let sections: Section[] = []

export const allSections = (): Section[] => sections
export const allCommands = (): Command[] => sections.flatMap(({ commands }) => commands)
export const commandOf = (id: string): Command | undefined =>
  allCommands().find((command) => command.id === id)
/** Outside the View, Go and Help menus, these are all that a read-only device has any use for. */
const LOOKING = [
  'copy',
  'copyLastOutput',
  'find',
  'search',
  'fullOutput',
  'selectAll',
  'previousPrompt',
  'nextPrompt',
  'maximize',
]
/** And these are the commands in those menus that change something. */
const CHANGING = ['freeMemory', 'switchTheme', 'chooseScheme', 'chooseFont', 'sidebar', 'clearAttention']

export function isOffered(command: Command): boolean {
  if (isBrowser() && command.isDesktopOnly) return false
  if (!isReadOnly() || LOOKING.includes(command.id)) return true
  const menu = sections.find(({ commands }) => commands.includes(command))?.menu ?? ''
  return ['View', 'Go', 'Help'].includes(menu) && !CHANGING.includes(command.id)
}

export const applies = (command: Command): boolean =>
  isOffered(command) && (!command.when || Boolean(command.when()))

export const useBindings = create<Bindings>(() => resolveBindings([], {}, isMac))

export function shortcutOf(id: string, { chords } = useBindings.getState()): string | undefined {
  const chord = chords.get(id)
  return chord && display(chord, isMac)
}

export function runCommand(id: string, at?: Point): void {
  const command = commandOf(id)
  if (command && applies(command))
    attempt(`“${command.title.replace('…', '')}” failed`, () => command.run(at))
}

function rebind(): void {
  const bindings = resolveBindings(
    isBrowser() ? allCommands().map(inBrowser) : allCommands(),
    useGlobalSettings.getState().shortcuts,
    isMac,
  )
  const detail = bindings.problems.join('\n')
  if (detail && detail !== useBindings.getState().problems.join('\n')) {
    showNotice({ key: 'shortcuts', tone: 'warning', title: 'Check your shortcuts', detail })
  }
  if (!detail) withdrawNotice('shortcuts')
  useBindings.setState(bindings)
  const accelerator = (id: string): string | undefined =>
    bindings.chords.get(id) && spell(bindings.chords.get(id)!)
  tundra.app.setMenu(
    sections.flatMap(({ menu, commands }, section) =>
      commands.map(({ id, title }) => ({ id, title, menu, section, accelerator: accelerator(id) })),
    ),
  )
}

/** A text field has its own meaning for these commands, so they go to the field while it has the keyboard. */
const EDITING = ['copy', 'paste', 'selectAll', 'undo', 'redo']
const MOVING_THE_CARET = /Left|Right|Up|Down|Home|End/

const isInField = (): boolean =>
  document.activeElement?.matches('input, textarea:not(.xterm-helper-textarea), [contenteditable=true]') ??
  false

const isBehindDialog = (): boolean => document.querySelector('.backdrop') !== null

function onKeyDown(event: KeyboardEvent): void {
  const chord = chordOf(event)
  const id = useBindings.getState().commands.get(spell(chord))
  if (!id || event.isComposing || (isInField() && (EDITING.includes(id) || MOVING_THE_CARET.test(chord.key))))
    return
  if (isBehindDialog()) return
  event.preventDefault()
  event.stopPropagation()
  runCommand(id)
}

/** The one list behind the palette, the native menu, context menus, shortcuts and the shortcut sheet. */
export function registerCommands(all: Section[]): void {
  sections = all
  rebind()
  useGlobalSettings.subscribe(rebind)
  addEventListener('keydown', onKeyDown, true)
  tundra.app.onMenuCommand((id) => {
    if (isInField() && EDITING.includes(id)) document.execCommand(id)
    else if (!isBehindDialog() || id === 'quit') runCommand(id)
  })
}
