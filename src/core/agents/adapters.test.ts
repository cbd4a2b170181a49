import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { split } from 'shlex'
import { expect } from 'vitest'
import { checkSettings } from '../../shared/settings'
import { test } from '../testing/fixtures'
import type { Moment } from '../testing/real-agents/recording'
import { adapterFor } from './adapters'
import { repeatedFlags } from './adapters/adapter'
import { showsOnlyMark } from './signals/input-box'
import { foldEvents, parseRunRecord } from './signals/records'

test.for(['claude', 'codex', 'gemini', 'opencode'])(
  '%s is understood in what the real CLI gave off',
  (program) => {
    const adapter = adapterFor(program)
    const moments: Moment[] = JSON.parse(
      readFileSync(join(import.meta.dirname, `fixtures/${program}.json`), 'utf8'),
    )
    const known = moments.map(({ status, isInputEmpty }) => status ?? isInputEmpty)
    const found = moments.map(({ screen, events, title, statusFile }) =>
      screen
        ? adapter.isInputEmpty(screen)
        : adapter.status({ events: foldEvents(events), title, statusFile, output: '' }),
    )
    expect(found).toEqual(known)
    expect(new Set(known)).toEqual(new Set(['working', 'needs-you', 'done', true, false]))
  },
)

test.for([
  [
    'claude',
    '--dangerously-skip-permissions "fix it" -c --model=opus',
    '--dangerously-skip-permissions --model=opus',
  ],
  ['claude', '-r old --add-dir a b --fork-session -- --prompt', '--add-dir a b'],
  ['claude', '--append-system-prompt "- be brief" --resume', '--append-system-prompt "- be brief"'],
  ['claude', '--worktree x --tmux --verbose', '--verbose'],
  ['claude', '-wx --model opus', '--model opus'],
  ['codex', '--worktree -m o3', '-m o3'],
  ['gemini', '-w x -y', '-y'],
  ['mybot', '--fork --worktree x', '--worktree x'],
  ['codex', 'resume --last -m o3 -c a=1 "go on" -i a.png b.png', '-m o3 -c a=1'],
  ['gemini', '-y -i "a prompt" -e one two --resume latest', '-y -e one two'],
  ['opencode', '../app --prompt hi -s ses_1 --agent plan', '../app --agent plan'],
])('%s %s resumes with %s', ([program, given, kept]) => {
  expect(repeatedFlags(split(given!), adapterFor(program!).flags)).toEqual(split(kept!))
})

test('the hook keeps no text, and no text passes for a field', ({ sandbox }) => {
  const events = join(sandbox.root, 'events')
  const decoys = fc.constantFrom(
    '"session_id":"other"',
    '"session_crons":[{',
    '\n"hook_event_name":"Interrupt"',
  )
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.string(), decoys)), (parts) => {
      const event = { message: `SECRET${parts.join('')}`, session_id: 'real', hook_event_name: 'Stop' }
      const input = JSON.stringify({ ...event, tool_input: { session_id: 'inner' }, session_crons: [] })
      const env = { ...sandbox.env, TUNDRA_AGENT_EVENTS: events }
      spawnSync('/bin/sh', [join(import.meta.dirname, 'scripts/hook.sh')], { input, env })
      const text = readFileSync(events, 'utf8')
      expect(text).not.toContain('SECRET')
      expect(foldEvents(text)).toMatchObject({ conversation: 'real', status: 'done', hasSchedule: false })
    }),
    { numRuns: 20 },
  )
})

test('a child task and a schedule outlast an interrupted turn', () => {
  const lines = [
    '"hook_event_name":"UserPromptSubmit" "session_id":"a"',
    '"hook_event_name":"PostToolUse" "session_id":"a" "tool_name":"CronCreate"',
    '"hook_event_name":"SubagentStart" "session_id":"b" "agent_id":"b"',
    '"hook_event_name":"Interrupt" "session_id":"a"',
  ]
  expect(foldEvents(lines.join('\n'))).toMatchObject({
    conversation: 'a',
    childTasks: ['b'],
    hasSchedule: true,
  })
})

test.for([
  [['❯ \x1b[2mTry this\x1b[0m', '──'], true],
  [['❯ \x1b[38;2;2;2;2mtyped\x1b[0m', '──'], false],
  [['\x1b[2m❯\x1b[22m typed', '──'], false],
  [['❯', '  second line'], false],
  [['a menu'], false],
] as const)('the input box %j is empty: %s', ([rows, isEmpty]) => {
  expect(showsOnlyMark({ rows: [...rows], cursorX: 2, cursorY: 0 }, /^❯$/)).toBe(isEmpty)
})

test('a record keeps any arguments, and one of another version is not read', () => {
  fc.assert(
    fc.property(fc.array(fc.string()), (args) => {
      const fields = ['1', '2', 'running', 'claude', '/', '0', '', '', '', ...args, ''].join('\0')
      expect(parseRunRecord(`1\0${fields}`)?.args).toEqual(args)
      expect(parseRunRecord(`2\0${fields}`)).toBeNull()
    }),
  )
})

test.for([
  ['../bot', '../bot {id}', 'name and its arguments'],
  ["bot 'open", 'bot {id}', 'name and its arguments'],
  ['bot', 'bot --last', 'must hold {id}'],
  ['bot', 'other {id}', 'one program'],
])('the custom agent %s, %s is refused', ([command, resume, problem]) => {
  expect(checkSettings({ customAgents: [{ command, resume }] }).problems).toEqual([
    expect.stringContaining(problem!),
  ])
})
