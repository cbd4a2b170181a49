import { extendedColor, type Scheme } from '../../shared/schemes'
import type { Command } from './command'

export type Colors = Pick<Scheme, 'foreground' | 'background'> & Partial<Pick<Scheme, 'cursor' | 'ansi'>>

/** tmux gives no answer about a colour that it has not been told. */
const EXTENDED = Array.from(
  { length: 240 },
  (_, at) => `#${Buffer.from(extendedColor(16 + at)).toString('hex')}`,
)

const paletteCommands = (ansi: string[]): Command[] => [
  ['set', '-gw', '@palette', [...ansi, ...EXTENDED].join(' ')],
  // Before 3.6, tmux would leave the colour's number out of its answer.
  ['set', '-gwF', 'pane-colours', '#{?#{>=:#{version},3.6},#{@palette},}'],
]

/** tmux answers a program that asks for the terminal's colours with these, and with black until it has some. */
export function colorCommands({ foreground, background, cursor, ansi }: Colors): Command[] {
  return [
    ['set', '-gw', 'window-style', `fg=${foreground},bg=${background}`],
    ['set', '-gw', 'cursor-colour', cursor ?? foreground],
    ...(ansi ? paletteCommands(ansi) : []),
  ]
}
