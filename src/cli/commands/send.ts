import type { Command } from 'commander'
import type { Input } from '../../core/sessions/input'
import { withEnter } from '../../core/sessions/sessions'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { describeState, print } from '../print'

interface Options {
  newline: boolean
  key?: string
}

function inputOf(text: string | undefined, { newline, key }: Options): Input {
  if (text !== undefined && key === undefined) return { text: newline ? withEnter(text) : text }
  if (key !== undefined && text === undefined) return { key }
  throw new Error('Give either the text to send or --key')
}

export function addSend(program: Command, context: Context): void {
  sessionCommand(program, 'send', 'type into a session, waking it if it is asleep')
    .argument('[text]', 'what to type; put -- before text that starts with a dash')
    .option('--no-newline', 'do not press Enter after the text')
    .option('--key <key>', 'press a key instead: C-c, C-d, Enter, Escape, Up and so on')
    .action(async (reference: string, text: string | undefined, options: Options, command: Command) => {
      const input = inputOf(text, options)
      const sessions = context.sessions()
      const { session, before } = await sessions.deliver(await sessions.find(reference), input)
      const summary = await sessions.summarize(session)
      const notes = summary.paused ? [`${describeState(summary)}. It gets the input when it is resumed`] : []
      print(command, { ...summary, snapshot: before.snapshot }, [], notes)
    })
}
