import fc from 'fast-check'
import { expect, test } from 'vitest'
import { damagedText, longRuns } from '../testing/damage'
import claude from './fixtures/claude.json'
import codex from './fixtures/codex.json'
import gemini from './fixtures/gemini.json'
import opencode from './fixtures/opencode.json'
import { foldEvents, parseRunRecord } from './signals/records'

const anyEvents = damagedText(...[claude, codex, gemini, opencode].flat().map(({ events }) => events))
const isPid = (pid: number) => Number.isSafeInteger(pid) && pid > 0

test('damaged events give no conversation or pid that a hook could not have written', () => {
  fc.assert(
    fc.property(anyEvents, (text) => {
      const { conversation, pid } = foldEvents(text)
      expect(
        conversation === null || (/^[\w.:][\w.:-]{0,99}$/.test(conversation) && text.includes(conversation)),
      ).toBe(true)
      expect(pid === null || isPid(pid)).toBe(true)
    }),
  )
})

test('events add up to the same in any batches, and the next good one counts', () => {
  const good = '"session_id":"good" "hook_event_name":"UserPromptSubmit" '
  fc.assert(
    fc.property(anyEvents, fc.nat(), (text, cut) => {
      const lines = [...text.split('\n'), good]
      const [first, second] = [lines.slice(0, cut % lines.length), lines.slice(cut % lines.length)]
      const state = foldEvents(second.join('\n'), foldEvents(first.join('\n')))
      expect(state).toEqual(foldEvents(lines.join('\n')))
      expect(state).toMatchObject({ status: 'working', conversation: 'good' })
    }),
  )
  for (const run of longRuns('"', '"a', '"a":"', '"a":[', 'a'))
    expect(foldEvents(`"${run}\n${good}`).conversation).toBe('good')
})

test("a damaged record of an agent's run is no record, or has real pids", () => {
  const record = ['1', '4200', '4210', 'running', 'claude', '/srv/api', '0', '', '', '', '--model', 'x', '']
  fc.assert(
    fc.property(damagedText(record.join('\0')), (text) => {
      const run = parseRunRecord(text)
      expect(run === null || (isPid(run.shellPid) && isPid(run.launcherPid))).toBe(true)
    }),
  )
})
