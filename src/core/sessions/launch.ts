import { join } from 'node:path'
import { LOCAL_HOST, type SessionId, type TerminalSize } from '../../shared/session'
import type { Settings } from '../../shared/settings'
import { shellLaunch } from '../activity/shell-launch'
import type { Environment } from '../hosts/host'
import type { Installation } from '../installation'
import { logDir, publishLogBudget, startLogCommands } from '../output/log-writer'
import { poll } from '../poll'
import { sessionDir } from '../storage/data-dir'
import type { Command } from '../tmux/command'
import { ControlLostError } from '../tmux/control-client'
import { sendText } from '../tmux/input'
import { killWindows, listPanes, type Pane, paneFormat, parsePanes } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import type { SessionRecord } from './record'
import { commandsDir, installCommand, installRuntime } from './runtime'
import { exitFile } from './session'

const START_TIMEOUT_MS = 15_000
/** A start that takes longer than this is worth the cost of asking tmux whether it has failed. */
const USUAL_START_MS = 300

export interface Launch {
  id: SessionId
  /** `null` for the user's shell. */
  command: string[] | null
  cwd: string
  size: TerminalSize
  env: Environment
  /** Given when waking, if only as ''. Printed before the command starts, and kept out of the log. */
  replay?: string
  /** What the command reads instead of the terminal. */
  stdin?: string
}

async function terminalEnvironment({ host, info }: TmuxServer, { id, env }: Launch): Promise<Environment> {
  const inherited = await host.environment()
  return {
    ...inherited,
    SHELL: info.shell,
    PATH: `${commandsDir(info.dataDir)}:${inherited.PATH}`,
    TERM: 'xterm-256color',
    COLORTERM: 'truecolor',
    TERM_PROGRAM: 'tundra',
    ...env,
    TUNDRA_HOME: info.dataDir,
    TUNDRA_SESSION: id,
  }
}

/** tmux overrides some variables whatever `-e` says. The rest stay off the command line, where `ps` shows them. */
function withEnvironment(env: Environment, argv: string[]): string[] {
  const unset = ['TMUX', 'TMUX_PANE', 'TERM_PROGRAM_VERSION'].flatMap((name) => ['-u', name])
  const restored = ['PATH', 'SHELL', 'TERM', 'TERM_PROGRAM'].map((name) => `${name}=${env[name]}`)
  const variables = Object.entries(env).flatMap(([name, value]) => ['-e', `${name}=${value}`])
  return [...variables, '--', '/usr/bin/env', ...unset, ...restored, ...argv]
}

export const resizeCommand = (window: string, { cols, rows }: TerminalSize): Command => {
  return ['resize-window', '-t', window, '-x', String(cols), '-y', String(rows)]
}

/** The `shell` setting is a path on this machine. */
export const shellOf = ({ host, info }: TmuxServer, settings: Settings): string =>
  (host.id === LOCAL_HOST && settings.shell) || info.shell

async function paneCommands(
  server: TmuxServer,
  launch: Launch,
  runtime: string,
  settings: Settings,
): Promise<Command[]> {
  const { id, command, cwd, size } = launch
  const env = await terminalEnvironment(server, launch)
  const program = command ? { argv: command, env: {} } : shellLaunch(shellOf(server, settings), runtime, env)
  // The wrapper changes folder, because tmux would expand formats in `-c`.
  const wrapper = ['/bin/sh', join(runtime, 'wrapper.sh'), sessionDir(server.info.dataDir, id), cwd]
  const argv = [...wrapper, command ? 'command' : 'shell', ...program.argv]
  const newSession = ['new-session', '-d', '-P', '-F', paneFormat.text, '-s', id, '-n', id]
  return [
    ['set', '-g', 'history-limit', String(historyLimit(settings))],
    [
      ...newSession,
      '-x',
      String(size.cols),
      '-y',
      String(size.rows),
      ...withEnvironment({ ...env, ...program.env }, argv),
    ],
    // This also fixes the size, so that a client attached from outside does not change it.
    resizeCommand(`=${id}:`, size),
  ]
}

/** tmux drops a tenth of a full history at once, so it needs that much more to always hold the setting. */
const historyLimit = ({ scrollbackLines }: Settings): number => Math.ceil(scrollbackLines / 0.9)

/** Polls, but gives `null` as soon as the session's pane has died or gone. */
async function whileStarting<T>(
  server: TmuxServer,
  id: SessionId,
  check: () => Promise<T | null | false>,
): Promise<T | null> {
  const hasDied = async (): Promise<boolean> => (await listPanes(server, id)).every(({ dead }) => dead)
  const deadline = performance.now() + START_TIMEOUT_MS
  for (let isOver = false; ; isOver = performance.now() > deadline || (await hasDied())) {
    const value = await poll(check, isOver ? 0 : USUAL_START_MS)
    if (value !== null || isOver) return value
  }
}

async function abandon(server: TmuxServer, id: SessionId): Promise<void> {
  await killWindows(server, await listPanes(server, id))
  // An exit code of this attempt would make a sleeping session a finished one.
  await server.host.remove([exitFile(sessionDir(server.info.dataDir, id))])
}

/**
 * Starts a session's pane, its log and its command, and then calls `record`. If any of that fails, the pane
 * is ended, so that nothing runs on that no record tells of.
 */
export async function launchPane(
  installation: Installation,
  server: TmuxServer,
  launch: Launch,
  record: (pid: number) => Promise<SessionRecord>,
): Promise<{ pane: Pane; record: SessionRecord }> {
  const { host } = server
  const settings = installation.settings()
  const dir = sessionDir(server.info.dataDir, launch.id)
  const [pidFile, replayFile] = [join(dir, 'pid'), join(dir, 'replay')]
  const [runtime] = await Promise.all([
    installRuntime(server, settings.customAgents),
    installCommand(installation),
    publishLogBudget(server, settings),
    host.makeFolder(settings.outputLogEnabled ? logDir(dir) : dir),
    launch.replay !== undefined && host.remove([pidFile, exitFile(dir)]),
    launch.replay
      ? host.writeFile(replayFile, launch.replay)
      : launch.replay === '' && host.remove([replayFile]),
  ])
  if (launch.stdin !== undefined) await host.writeFile(join(dir, 'stdin'), launch.stdin)

  // In one line with the creation, the log starts at the first byte.
  const startLog = startLogCommands(launch.id, runtime, settings)
  const commands = await paneCommands(server, launch, runtime, settings)
  let pane: Pane | undefined
  try {
    const [, created = ''] = await server.create(launch.replay ? commands : [...commands, ...startLog])
    pane = parsePanes(created)[0]!
    if (launch.replay) {
      await whileStarting(server, launch.id, async () => !(await host.stat([replayFile]))[0])
      await server.run([...startLog, ...sendText(pane.id, '\n')])
    }
    const pid = await whileStarting(
      server,
      launch.id,
      async () => Number((await host.readFiles([pidFile]))[0]) || null,
    )
    if (pid) return { pane: { ...pane, ...launch.size, cwd: launch.cwd }, record: await record(pid) }
    throw new Error(
      `The session did not start. Check that ${dir} can be written and that the disk is not full.`,
    )
  } catch (error) {
    // A connection that is lost may have carried the command, though not its reply.
    if (pane || error instanceof ControlLostError) await abandon(server, launch.id).catch(() => {})
    throw error
  }
}
