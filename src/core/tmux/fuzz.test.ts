import fc from 'fast-check'
import { expect, test } from 'vitest'
import { damagedText } from '../testing/damage'
import { paneFormat, parsePanes } from './panes'
import type { TmuxServer } from './server'

const server = {} as TmuxServer

function listed(id: number, folder = '/srv/api', title = 'box') {
  const values: Record<string, string> = {
    pane_id: `%${id}`,
    window_id: `@${id}`,
    session_name: 'tabc2345',
    pane_tty: '/dev/pts/3',
    pane_current_command: 'vim',
    pane_current_path: folder,
    pane_title: title,
    '@bell': '',
  }
  return paneFormat.text.replace(/#\{(.+?)\}/g, (_, name: string) => values[name] ?? '42')
}

test('a folder and a title can hold anything', () => {
  fc.assert(
    fc.property(damagedText('/a|b\t!\n%1'), damagedText('#{pane_id}\n'), (cwd, title) => {
      expect(parsePanes(server, `${listed(1, cwd, title)}\n${listed(2)}`)).toMatchObject([
        { cwd, title },
        { id: '%2' },
      ])
    }),
  )
})

test('a damaged listing is an error, never a pane with an invented target or pid', () => {
  fc.assert(
    fc.property(damagedText(`${listed(1)}\n${listed(2)}`), (reply) => {
      let panes
      try {
        panes = parsePanes(server, reply)
      } catch (error) {
        expect(String(error)).toContain('could not be read')
        return
      }
      for (const { id, window, pid, cols, rows, lastOutputAt, lastBellAt } of panes) {
        expect(`${id} ${window}`).toMatch(/^%\d+ @\d+$/)
        expect(
          [pid, cols, rows, lastOutputAt, lastBellAt].filter((value) => !Number.isFinite(value)),
        ).toEqual([])
      }
    }),
  )
})
