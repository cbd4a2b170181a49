import { describe, expect } from 'vitest'
import { createSession } from '../sessions/create'
import { screenOf, testOn, TMUX_VERSIONS } from '../testing/fixtures'

/** Prints the answer to each question on a line of its own. */
const asking = (...questions: string[]): string[] => [
  'bash',
  '-c',
  String.raw`stty -echo; for q; do printf '\e]%s;?\a' "$q"; read -rd $'\a' reply; echo "${'${reply#*]}'}"; done; cat`,
  'ask',
  ...questions,
]

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('with no app, a program that asks for the colours gets the chosen scheme', async ({
    installation,
    sandbox,
  }) => {
    sandbox.writeSettings({ theme: 'light', darkScheme: 'Nord', lightScheme: 'rose-pine-dawn' })
    const { id } = await createSession(installation, { command: asking('10', '11') })
    await expect.poll(() => screenOf(sandbox, id)).toBe('10;rgb:5757/5252/7979\n11;rgb:fafa/f4f4/eded')

    const answersPalette = sandbox.tmux('display', '-p', '#{version}').trim() >= '3.6'
    const colors = sandbox.tmux('show', '-gwv', 'pane-colours').split('\n').filter(Boolean)
    expect([colors[1], colors[255]]).toEqual(answersPalette ? ['#b4637a', '#eeeeee'] : [undefined, undefined])
  })
})
