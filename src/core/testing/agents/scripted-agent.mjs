// Stands in for an agent CLI. Named `claude` it reports as Claude Code does; under any other name, by OSC 7501.
// Each word of a prompt picks a behaviour below. Prompts go to ~/chats/ID, and each start to ~/starts.
import { spawn, spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname } from 'node:path'

const [name, args] = [basename(process.argv[1]), process.argv.slice(2)]
const { HOME } = process.env
const option = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : null)
const write = (text) => process.stdout.write(text)
const idle = ['-e', 'setInterval(() => {}, 60_000)']

appendFileSync(`${HOME}/starts`, `${JSON.stringify({ args, cwd: process.cwd(), mark: process.env.MARK })}\n`)
if (args.includes('-p')) process.exit(0)
if (existsSync(`${HOME}/broken`)) {
  console.error('No conversation found')
  process.exit(1)
}
while (existsSync(`${HOME}/slow`)) await new Promise((resolve) => setTimeout(resolve, 20))
if (existsSync(`${HOME}/wary`)) {
  write('\x1b[H\x1b[JDo you trust this folder?\r\n❯ 1. Yes\r\n  2. No\r\n')
  const [answer] = await once(process.stdin.setRawMode(true), 'data')
  if (String(answer) !== '\r') process.exit(1)
}

const latest = args.includes('--continue') ? readdirSync(`${HOME}/chats`)[0] : null
let id = latest ?? option('--resume') ?? option('--session') ?? randomUUID()
// As Claude Code does, it makes a worktree each time that it is asked to, and returns to a conversation's own.
const transcript = `${HOME}/.claude/projects/any/${id}.jsonl`
let cwd = existsSync(transcript) ? JSON.parse(readFileSync(transcript, 'utf8')).cwd : process.cwd()
if (args.includes('--worktree'))
  cwd = `${process.cwd()}/.claude/worktrees/${option('--worktree') ?? randomUUID()}`
for (const folder of [cwd, dirname(transcript)]) mkdirSync(folder, { recursive: true })
writeFileSync(transcript, JSON.stringify({ cwd }))
let [draft, lines, dialog, choice] = ['', [], null, 1]
const lists = { background_tasks: [], session_crons: [] }
const hooks = option('--settings') ? JSON.parse(readFileSync(option('--settings'), 'utf8')).hooks : {}
for (const folder of ['chats', '.claude/sessions']) mkdirSync(`${HOME}/${folder}`, { recursive: true })

function fire(event, fields = {}) {
  const input = JSON.stringify({ session_id: id, hook_event_name: event, ...fields })
  if (hooks[event]) spawnSync('/bin/sh', ['-c', hooks[event][0].hooks[0].command], { input })
}

function report(status) {
  const state = { busy: 'working', waiting: 'blocked', idle: 'idle' }[status]
  if (name === 'claude')
    writeFileSync(`${HOME}/.claude/sessions/${process.pid}.json`, JSON.stringify({ status, sessionId: id }))
  else write(`\x1b]7501;state=${state}\x1b\\`)
}

const draw = () => write(`\x1b[H\x1b[J${lines.join('\r\n')}\r\n${dialog?.join('\r\n') ?? `❯ ${draft}`}`)

/** One that returns 'unfinished' leaves the turn open. */
const behaviours = {
  work: () => 'unfinished',
  ask: () => (fire('PermissionRequest'), report('waiting'), 'unfinished'),
  permit() {
    dialog = [
      '─'.repeat(40),
      ' Bash command',
      ' rm -r build',
      ' Do you want to proceed?',
      ' ❯ 1. Yes',
      '   2. No',
    ]
    return behaviours.ask()
  },
  edit: () => appendFileSync('app.ts', `export const port = ${process.env.PORT}\n`),
  say: () => lines.push('● I have renamed the module.'),
  midturn: () => (
    fire('SubagentStart', { agent_id: 'a' }),
    fire('SubagentStop', { agent_id: 'a' }),
    'unfinished'
  ),
  child: () => lists.background_tasks.push({ type: 'subagent' }),
  cron: () => lists.session_crons.push({ schedule: '* * * * *' }),
  serve: () => spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }),
  mcp: () => writeFileSync(`${HOME}/mcp-pid`, String(spawn(process.execPath, idle, { stdio: 'pipe' }).pid)),
  where: () => lines.push(`in ${basename(cwd)}`),
  stubborn: () => process.on('SIGTERM', () => {}),
  crash: () => process.kill(process.pid, 'SIGKILL'),
}

function submit(prompt) {
  if (prompt === '/exit') return (write('\x1b[?1049l'), process.exit(0))
  if (prompt === '/clear') return ((id = randomUUID()), fire('SessionStart', { source: 'clear' }))
  report('busy')
  fire('UserPromptSubmit', { prompt })
  appendFileSync(`${HOME}/chats/${id}`, `${prompt}\n`)
  if (prompt.split(' ').some((word) => behaviours[word]?.() === 'unfinished')) return
  fire('Stop', lists)
  report('idle')
  lines.push(`answered ${prompt}`)
}

function answer(key) {
  // The last letter of the Down key.
  if (key === 'B') choice++
  if (key !== '\r') return
  appendFileSync(`${HOME}/chats/${id}`, `chose ${choice}\n`)
  ;[dialog, choice] = [null, 1]
  fire('Stop', lists)
  report('idle')
}

process.stdin.setRawMode(true).setEncoding('utf8')
process.stdin.on('data', (keys) => {
  for (const key of keys.replace(/\x1b\[[IO]/g, '')) {
    if (dialog) answer(key)
    else if (key === '\x1b') report('idle')
    else if (key === '\x7f') draft = draft.slice(0, -1)
    else if (key !== '\r') draft += key
    else if (draft) draft = (submit(draft), '')
  }
  draw()
})
write('\x1b[?1049h\x1b[?1004h')
fire('SessionStart', { source: latest || option('--resume') ? 'resume' : 'startup' })
report('idle')
if (args.includes('--')) submit(option('--'))
draw()
