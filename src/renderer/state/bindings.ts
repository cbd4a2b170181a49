import { type Chord, display, parseChord, spell } from './keys'

export interface Bindable {
  id: string
  title: string
  keys?: string
}

export interface Bindings {
  chords: Map<string, Chord>
  /** Command ids by the spelling of their chord. */
  commands: Map<string, string>
  problems: string[]
}

/** The user's choices win over the defaults. Whatever loses its keys, or cannot be understood, is named. */
export function resolveBindings(
  all: Bindable[],
  chosen: Record<string, string | null>,
  isMac: boolean,
): Bindings {
  const bindings: Bindings = { chords: new Map(), commands: new Map(), problems: [] }
  const titleOf = (id: string): string | undefined => all.find((command) => command.id === id)?.title
  const bind = (id: string, chord: Chord | null): void => {
    const holder = chord && bindings.commands.get(spell(chord))
    if (holder)
      bindings.problems.push(
        `${display(chord, isMac)} is given to both “${titleOf(holder)}” and “${titleOf(id)}”. It runs the first.`,
      )
    else if (chord) {
      bindings.chords.set(id, chord)
      bindings.commands.set(spell(chord), id)
    }
  }

  const replaced = new Set<string>()
  for (const [id, keys] of Object.entries(chosen)) {
    const chord = keys === null ? null : parseChord(keys, isMac)
    if (!titleOf(id)) bindings.problems.push(`"${id}" is not a command.`)
    else if (keys !== null && !chord)
      bindings.problems.push(`"${keys}" cannot be the shortcut of “${titleOf(id)}”.`)
    else {
      replaced.add(id)
      bind(id, chord)
    }
  }
  for (const { id, keys } of all) if (keys && !replaced.has(id)) bind(id, parseChord(keys, isMac))
  return bindings
}
