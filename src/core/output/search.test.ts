import { expect } from 'vitest'
import type { SearchQuery } from '../../shared/output'
import type { Session } from '../model/session'
import { test } from '../testing/fixtures'
import { readLines } from './read'
import { searchLogs } from './search'
import { collect, logOf, numbered } from './testing/log-rig'

async function search(sessions: Session[], query: Partial<SearchQuery>, limit = 1e6) {
  return (
    await collect(searchLogs(sessions, { text: '', regex: false, matchCase: false, ...query }, { limit }))
  ).flat()
}

test('text is found across colours and corrections, newest session first', async ({ installation }) => {
  const older = await logOf(
    installation,
    'one\r\nan \x1b[31mEr\x1b[0mror (é)\r\n\x1b]0;error (é)\x07title\r\n',
  )
  const newer = await logOf(installation, 'error (é)\rgone\r\nerx\b \bror (É)')

  expect(await search([older, newer], { text: 'error (é)' })).toEqual([
    { session: newer.id, line: 1, text: 'error (É)', start: 0, end: 9 },
    { session: older.id, line: 1, text: 'an Error (é)', start: 3, end: 12 },
  ])
  expect(await search([older, newer], { text: 'Error', matchCase: true })).toMatchObject([
    { session: older.id },
  ])
  expect(await search([older], { text: '^an e.*\\)$', regex: true })).toMatchObject([{ line: 1 }])
})

test('hits carry the numbers that reading uses, across blocks and segments', async ({ installation }) => {
  const lines = numbered(0, 99_999).map((number) => `line ${number}`)
  const session = await logOf(installation, `${lines.join('\r\n')}\r\n`, 700)

  const all = await search([session], { text: 'line' })
  expect(all.length).toBe(lines.length)
  expect(all.filter(({ line, text }) => lines[line] !== text)).toEqual([])
  expect(await search([session], { text: 'line 98765' })).toMatchObject([{ line: 98_765 }])
  expect((await readLines(session, 98_765, 1)).lines).toEqual(['line 98765'])
  expect(await search([session], { text: 'line' }, 3)).toHaveLength(3)
})

test('text is found in a large log however colours and case break it up', async ({ installation }) => {
  const filler = 'nothing to see here\r\n'.repeat(5000)
  const rainbow = Array.from('QUOTA Exceeded', (letter, at) => `\x1b[3${at % 8}m${letter}`).join('')
  const session = await logOf(installation, `${filler}${rainbow}\r\n${filler}`)
  expect(await search([session], { text: 'quota exceeded' })).toMatchObject([
    { line: 5000, text: 'QUOTA Exceeded' },
  ])
})

test('a hit in a huge line is one short excerpt', async ({ installation }) => {
  const filler = 'x'.repeat(700_000)
  const hits = await search([await logOf(installation, `a\n${filler}needle${filler}needle\n`)], {
    text: 'needle',
  })
  expect(hits.map(({ line, text, start, end }) => [line, text.length, text.slice(start, end)])).toEqual([
    [1, 240, 'needle'],
  ])
})

test('a search stops when it is aborted', async ({ installation }) => {
  const sessions = [await logOf(installation, 'hit\n'), await logOf(installation, 'hit\n')]
  const abort = new AbortController()
  const seen: string[] = []
  const query = { text: 'hit', regex: false, matchCase: false }
  for await (const [hit] of searchLogs(sessions, query, { limit: 10, signal: abort.signal })) {
    seen.push(hit!.session)
    abort.abort()
  }
  expect(seen).toEqual([sessions[1]!.id])
})

test('a wrong or endless regular expression is a clear error', async ({ installation }) => {
  const sessions = [await logOf(installation, `${'a'.repeat(60)}!\n`)]
  await expect(search(sessions, { text: '(', regex: true })).rejects.toThrow('not a valid regular expression')
  await expect(search(sessions, { text: '(a+)+$', regex: true })).rejects.toThrow('takes too long')
})

test('a slow regular expression leaves the event loop free, finds its lines and can be stopped', async ({
  installation,
}) => {
  // Each line of a's doubles the work with each letter.
  const sessions = [await logOf(installation, `${'a'.repeat(20)}!\nb aa\n`)]
  const query = { text: '(a+)+$', regex: true, matchCase: true }
  expect(await search(sessions, query)).toMatchObject([{ line: 1, start: 2, end: 4 }])

  // If the match held the event loop, this timer could not stop it before it failed as too slow.
  const endless = [await logOf(installation, `${'a'.repeat(60)}!\n`)]
  expect(await collect(searchLogs(endless, query, { limit: 1, signal: AbortSignal.timeout(200) }))).toEqual(
    [],
  )
})
