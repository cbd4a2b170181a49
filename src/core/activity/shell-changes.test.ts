import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { quote } from 'shlex'
import { describe, expect } from 'vitest'
import { type Installation, openInstallation } from '../installation'
import type { LiveSession } from '../model/session'
import { readLiveWork } from '../sessions/live-work'
import { loadSession } from '../sessions/load'
import { openTerminal } from '../testing/agents/agent-terminal'
import { installScriptedAgent } from '../testing/agents/install-scripted'
import { CLI, screenOf, test } from '../testing/fixtures'
import {
  BASH,
  enter,
  FISH,
  OLD_BASH,
  startShell,
  type,
  untilIdle,
  writeHomeFile,
  ZSH,
} from '../testing/shells'
import { parseChanges } from './shell-changes'
import { readShellStates } from './shell-integration'

const isLinux = process.platform === 'linux'

function reasonOf(installation: Installation, { id }: LiveSession, message?: string) {
  const read = async () => {
    const [work] = await readLiveWork([(await loadSession(installation, id)) as LiveSession])
    return work?.description ?? null
  }
  return expect.poll(read, { message })
}

/** A line, the reason that it gives, and a line that undoes it. */
type Row = [line: string, reason: string, undo: string]

const openOn = (descriptor: number) => `descriptor ${descriptor} is open${isLinux ? ' on ~/lock' : ''}`

const BOURNE: Row[] = [
  ['export STAGE=hunter2 X=1 Y=2', 'STAGE and 2 other variables have changed', 'unset STAGE X Y'],
  ['export _HIDDEN=1', '_HIDDEN has changed', 'unset _HIDDEN'],
  ['token=hunter2', 'token has changed', 'unset token'],
  [' spaced=hunter2', 'spaced has changed', ' unset spaced'],
  ['list=(a b)', 'list has changed', 'unset list'],
  ['unset FROM_RC', 'FROM_RC has changed', 'export FROM_RC=1'],
  ['choose staging', 'chosen has changed', 'unset chosen'],
  ['. ~/library', 'sourced has changed', 'unset sourced'],
  ['greet() { echo hunter2; }; true', 'the function greet has changed', 'unset -f greet'],
  ['choose() { :; }; true', 'the function choose has changed', 'choose() { chosen=$1; }; true'],
  ["alias rm='rm -i'", 'the alias rm has changed', 'unalias rm'],
  ["trap 'rm -rf ~/hunter2' EXIT", 'it has a trap on EXIT', 'trap - EXIT'],
  ["trap $'echo A\\necho B' USR1", 'it has a trap on USR1', 'trap - USR1'],
  ["trap 'true' ERR", 'it has a trap on ERR', 'trap - ERR'],
  ['exec 9>~/lock', openOn(9), 'exec 9>&-'],
  ['exec 8>&1 >~/lock', `its standard output is redirected${isLinux ? ' to ~/lock' : ''}`, 'exec >&8 8>&-'],
  ['umask 077', 'its umask has changed', 'umask 022'],
  ['set -o pipefail', 'the option pipefail has changed', 'set +o pipefail'],
  ['set -aefu', 'the option allexport and', 'set +aefu'],
  ['set -- a b', 'its positional parameters are set', 'set --'],
  ['pushd /usr', 'it has folders on its pushd stack', 'popd'],
  ['HISTFILE=/dev/null', 'HISTFILE has changed', 'HISTFILE=~/history'],
]

const BASH_ROWS: Row[] = [
  ...BOURNE,
  ['exec 200>~/lock', openOn(200), 'exec 200>&-'],
  ['set +o history', 'the option history has changed', 'set -o history'],
  ['set -x', 'the option xtrace has changed', 'set +x'],
  ['shopt -s dotglob', 'the option dotglob has changed', 'shopt -u dotglob'],
  ['ulimit -Sn 100', 'its limit on open files has changed', 'ulimit -Sn 250'],
]

const ZSH_ROWS: Row[] = [
  ...BOURNE,
  ['exec {held}>~/lock', 'descriptor', 'exec {held}>&-; unset held'],
  ['TRAPEXIT() { true }', 'it has a trap on EXIT', 'unfunction TRAPEXIT'],
  ['TRAPUSR2() { true }', 'it has a trap on USR2', 'unfunction TRAPUSR2'],
  ['zshexit() { true }', 'it is to run zshexit when it exits', 'unfunction zshexit'],
  ['setopt glob_dots', 'the option globdots has changed', 'unsetopt glob_dots'],
  ['set -x', 'the option xtrace has changed', 'set +x'],
  ['fc -p', 'HISTFILE', 'fc -P'],
  ['hash -d work=/usr', 'the named folder work has changed', 'unhash -d work'],
  ['sched +1:00 true', 'it has a command scheduled with sched', 'sched -1'],
  ['ulimit -Sn 100', 'its limit on file descriptors has changed', 'ulimit -Sn 250'],
]

const FISH_ROWS: Row[] = [
  ['export STAGE=hunter2 X=1 Y=2', 'STAGE and 2 other variables have changed', 'set -e STAGE X Y'],
  ['set token hunter2', 'token has changed', 'set -e token'],
  ['set -l nearby hunter2', 'nearby has changed', 'set -e nearby'],
  ['set -e FROM_RC', 'FROM_RC has changed', 'set -gx FROM_RC 1'],
  ['choose staging', 'chosen has changed', 'set -e chosen'],
  ['source ~/library', 'sourced has changed', 'set -e sourced'],
  ['set fish_private_mode 1', 'fish_private_mode has changed', 'set -e fish_private_mode'],
  ['function greet; echo hunter2; end', 'the function greet has changed', 'functions -e greet'],
  ["alias rm='rm -i'", 'the function rm has changed', 'functions -e rm'],
  ['abbr -a gs git status', 'the abbreviation gs has changed', 'abbr -e gs'],
  ["trap 'rm -rf ~/hunter2' EXIT", 'it has a trap on EXIT', 'trap - EXIT'],
  ['function bye --on-event fish_exit; end', 'it is to run bye when it exits', 'functions -e bye'],
  ['function _seen --on-variable X; end', 'the event handler _seen has changed', 'functions -e _seen'],
  ['umask 077', 'its umask has changed', 'umask 022'],
  ['ulimit -Sn 100', 'its limit on open file descriptors has changed', 'ulimit -Sn 250'],
  ['pushd /usr', 'it has folders on its pushd stack', 'popd'],
]

const COMMON_RC = 'export FROM_RC=1; umask 022; ulimit -Sn 250'
const BOURNE_RC = `${COMMON_RC}; HISTCONTROL=ignoreboth HISTFILE=~/history SAVEHIST=30; choose() { chosen=$1; }`
const FISH_RC = `${COMMON_RC}; function choose; set -g chosen $argv; end`

/** Hooks in the manner of prompt themes and of direnv, which change things by themselves. */
const HOOKS = `count_prompts() { prompts=$((prompts + 1)); export LAST_FOLDER=$PWD; branch=$RANDOM; }
folder_tool() { if [ $PWD = /usr ]; then eval "export DIRENV_""DIFF=1 PROJ""ECT=1"; else unset DIRENV_DIFF PROJECT; fi; }`
const BASH_HOOKS = `${HOOKS}
PROMPT_COMMAND='count_prompts; folder_tool'
_lazy() { . ~/library; loaded() { :; }; COMPREPLY=(completed); }; complete -F _lazy true`
const ZSH_HOOKS = `${HOOKS}
precmd_functions=(count_prompts) chpwd_functions=(folder_tool); setopt auto_pushd
autoload -Uz compinit zmv; compinit -u -D; _lazy() { . ~/library; loaded() { :; }; compadd completed; }; compdef _lazy true`
const FISH_HOOKS = `function count_prompts --on-event fish_prompt; set -g branch (random); set -gx LAST_FOLDER $PWD; end
function folder_tool --on-variable PWD; set -gx DIRENV_DIFF $PWD; set -gx (echo PROJECT) $PWD; end
complete -c true -xa '(source ~/library; echo completed)'`

const IDLE_LINES = ['ls', 'cd /usr', 'echo branch $prompts', 'false', 'false', 'cd -', 'echo a | grep a']
const BOURNE_IDLE = [
  'for i in 1 2; do echo $i; done',
  'while read line; do :; done <~/library',
  'ONCE=1 env true',
]
const FISH_IDLE = ['for i in 1 2; echo $i; end', 'set -U kept 1', 'll', 'prevd']

const bash = { rows: BASH_ROWS, rc: BOURNE_RC, hooks: BASH_HOOKS, idle: BOURNE_IDLE }

describe.each([
  { shell: BASH, ...bash },
  { shell: OLD_BASH, ...bash },
  { shell: ZSH, rows: ZSH_ROWS, rc: BOURNE_RC, hooks: ZSH_HOOKS, idle: [...BOURNE_IDLE, 'zmv -n a b'] },
  { shell: FISH, rows: FISH_ROWS, rc: FISH_RC, hooks: FISH_HOOKS, idle: FISH_IDLE },
])('$shell.name', ({ shell, rows, rc, hooks, idle }) => {
  const library = shell === FISH ? 'set -g sourced 1\n' : 'sourced=1\n'

  test('stays awake for what it holds, names it, and stores no value', async ({ installation, sandbox }) => {
    writeHomeFile(sandbox, 'library', library)
    const session = await startShell(installation, sandbox, shell, rc)
    for (const [line, reason, undo] of rows) {
      await enter(session, line)
      await enter(session, 'true')
      await reasonOf(installation, session, line).toContain(reason)
      for (const name of readdirSync(session.dir).filter((file) =>
        /^(shell-[^c]|shell-ch|zsh-exit)/.test(file),
      )) {
        expect(readFileSync(join(session.dir, name), 'utf8')).not.toContain('hunter2')
      }
      await enter(session, undo)
      await reasonOf(installation, session, undo).toBeNull()
    }
    expect(screenOf(sandbox, session.id)).not.toMatch(/TUNDRA_SESSION[= ]/)
  })

  test('may sleep after everyday commands, hooks and completion', async ({ installation, sandbox }) => {
    writeHomeFile(sandbox, 'library', library)
    const session = await startShell(installation, sandbox, shell, `${rc}\n${hooks}`)
    for (const line of [...IDLE_LINES, 'true comp\t', ...idle]) {
      await enter(session, line)
      await reasonOf(installation, session, line).toBeNull()
    }
    expect(screenOf(sandbox, session.id)).toContain('true completed')
    await enter(session, 'export MINE=1')
    await reasonOf(installation, session).toBe('MINE has changed')
  })

  test("stays awake for its rc file's trap on EXIT", async ({ installation, sandbox }) => {
    const session = await startShell(installation, sandbox, shell, "trap 'echo bye' EXIT")
    await reasonOf(installation, session).toBe('it has a trap on EXIT')
  })

  test('stays awake behind a hibernated agent for what the same line did', async ({ sandbox }) => {
    const agent = installScriptedAgent(sandbox)
    sandbox.writeSettings({ shell: shell.shell })
    writeHomeFile(sandbox, shell.rcFile, `${shell.preamble}\n${agent.path}\n`)
    const installation = openInstallation(CLI, sandbox.env)
    for (const [before, work] of [
      ['ls', null],
      ["trap 'echo bye' EXIT", { kind: 'environment', description: 'it has a trap on EXIT' }],
    ] as const) {
      const terminal = await openTerminal(installation, sandbox)
      await terminal.type(`${before}; claude\r`)
      await terminal.expectStatus('done')
      await terminal.type('hello\r')
      await terminal.expectFree()
      await terminal.hibernate()
      await expect.poll(terminal.work).toEqual(work)
    }
  })
})

describe.each([BASH, ZSH, FISH])('$name', (shell) => {
  test.for(['Пётр 😃', `a b'"%#$x[1]*?\\`])('works with %s in the data dir', async (name, { sandbox }) => {
    const installation = openInstallation(CLI, { ...sandbox.env, TUNDRA_HOME: join(sandbox.root, name) })
    mkdirSync(installation.dataDir, { recursive: true })
    writeFileSync(join(installation.dataDir, 'settings.json'), JSON.stringify({ shell: shell.shell }))
    const session = await startShell(installation, sandbox, shell, 'touch ~/read')
    expect(existsSync(join(sandbox.home, 'read'))).toBe(true)
    await enter(session, 'ls')
    await reasonOf(installation, session).toBeNull()
    expect((await readShellStates([session]))[0]?.cwd).toBe(sandbox.home)
    await enter(session, "trap 'true' EXIT")
    await reasonOf(installation, session).toBe('it has a trap on EXIT')
  })

  test('that the first release started is judged from outside', async ({ installation, sandbox }) => {
    const scripts = join(import.meta.dirname, 'fixtures/first-release')
    const start = new Map([
      [BASH, `exec ${BASH.shell} --init-file ${quote(`${scripts}/init.bash`)}`],
      [ZSH, `ZDOTDIR=${quote(`${scripts}/zsh`)} exec zsh -l`],
      [FISH, `exec fish -l --init-command ${quote(`source ${quote(`${scripts}/init.fish`)}`)}`],
    ])
    const launcher = join(sandbox.root, 'first-release')
    writeFileSync(launcher, `#!/bin/sh\n${start.get(shell)}\n`, { mode: 0o700 })
    const session = await startShell(installation, sandbox, { ...shell, shell: launcher })
    if (!isLinux) return reasonOf(installation, session).toContain('an earlier release')
    await reasonOf(installation, session).toBeNull()
    await enter(session, 'umask 057')
    await reasonOf(installation, session).toBe('its umask has changed')
    if (shell !== FISH) {
      await enter(session, 'exec 9>~/lock')
      await reasonOf(installation, session).toBe(openOn(9))
    }
    await enter(session, 'export STAGE=1')
    await reasonOf(installation, session).toBe('its variables have changed')
  })

  test('names a new priority, and a shell that replaced it', async ({ installation, sandbox }) => {
    const session = await startShell(installation, sandbox, shell)
    await enter(session, `renice 19 -p ${session.record.pids[0]}`)
    await reasonOf(installation, session).toBe(isLinux ? 'its priority has changed' : null)
    await type(session, 'exec dash\r')
    await reasonOf(installation, session).toBe(
      'dash was started with exec, and does not report what it holds',
    )
  })
})

test.for([BASH, OLD_BASH])('$name sees every line of a paste', async (shell, { installation, sandbox }) => {
  const session = await startShell(installation, sandbox, shell)
  await type(session, 'greet() { :; }\r')
  await reasonOf(installation, session).toBe('the function greet has changed')
  await untilIdle(session)
  // Ctrl-V puts a newline in the line, as a paste does.
  await enter(session, 'first=1\x16\ntrue')
  await reasonOf(installation, session).toBe('first has changed')
})

test('zsh keeps $?, $_ and $pipestatus for the next line', async ({ installation, sandbox }) => {
  const session = await startShell(installation, sandbox, ZSH)
  for (const line of ['eval false word', 'echo "[$? $_]"', 'false | true', 'echo "[$pipestatus]"']) {
    await enter(session, line)
  }
  expect(screenOf(sandbox, session.id)).toMatch(/\[1 word\].*\[1 0\]/s)
})

test('zsh stays awake when only its exit would save its history', async ({ installation, sandbox }) => {
  const session = await startShell(installation, sandbox, ZSH, 'unsetopt append_history')
  await reasonOf(installation, session).toBeNull()
  await enter(session, 'true')
  await reasonOf(installation, session).toBe('it saves its history only when it exits')
})

test('a list of changes is read whole, and anything else is a failure', () => {
  const change = fc.record({
    kind: fc.constantFrom('variable', 'limit', 'descriptor'),
    name: fc.string({ unit: 'grapheme' }).filter((name) => !name.includes('\t')),
    isRemoved: fc.boolean(),
  })
  fc.assert(
    fc.property(fc.array(change), (changes) => {
      const entries = changes.map(({ kind, name, isRemoved }) => `${isRemoved ? '-' : ''}${kind} ${name}`)
      expect(parseChanges(['checked', ...entries].join('\t'))).toEqual(changes)
      expect(parseChanges(entries.join('\t'))).toBeNull()
    }),
  )
})
