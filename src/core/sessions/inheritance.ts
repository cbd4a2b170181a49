import { getPriority } from 'node:os'
import { join } from 'node:path'
import { z } from 'zod'
import { LOCAL_HOST, type SessionId } from '../../shared/session'
import { afreshVariables, isAfresh, loginVariables } from '../hosts/environment'
import type { Environment } from '../hosts/host'
import type { Installation } from '../installation'
import type { LiveSession, Session } from '../model/session'
import { cacheKind } from '../storage/caches'
import { sessionDir } from '../storage/data-dir'
import { encodeStored, type Format } from '../storage/stored-file'
import type { Command } from '../tmux/command'
import { logUnlessAway, unlessAway } from '../tmux/errors'
import type { TmuxServer } from '../tmux/server'

/**
 * What a session got from the process that started it, and gets again at each wake. Variables can be secrets, so
 * this is held in an option of the tmux server, which no pane inherits. Only their names are written to disk.
 */
const inheritanceSchema = z.object({
  inherited: z.record(z.string(), z.string()),
  /** The variables that the caller asked for by name. They win over those that are otherwise taken afresh. */
  given: z.record(z.string(), z.string()),
  /** Commands for /bin/sh that set the umask, the resource limits and the priority. */
  limits: z.string(),
})
export type Inheritance = z.infer<typeof inheritanceSchema>

const OPTION_PREFIX = '@inheritance-'
const SET_BY_US = /^(TUNDRA_|TERM$|TERM_PROGRAM$|COLORTERM$)/
const SLOW_LOGIN_MS = 5000

/** Shells differ in their letters and units, so the shell that will set the limits also reads them. */
const PRINT_LIMITS = `umask
for flag in c d f l m n p s t u v; do printf '%s ' $flag; ulimit -H$flag && ulimit -S$flag || echo; done`

const cachedLimits = cacheKind<string>(1)

/** The umask, limits and priority that a child of this process would have. */
async function readLimits({ host, caches }: TmuxServer): Promise<string> {
  const known = caches.of(cachedLimits).get(host.id)
  if (known !== undefined) return known
  const printed = (await host.run(['/bin/sh', '-c', PRINT_LIMITS], { isBrief: true })).stdout.toString()
  const umask = /^[0-7]+$/m.exec(printed)?.[0]
  const limits = [...printed.matchAll(/^([a-z]) (\d+|unlimited)\n(\d+|unlimited)$/gm)]
  const niceness = host.id === LOCAL_HOST ? getPriority() : 0
  const script = [
    ...(niceness > 0 ? [`renice ${niceness} -p $$`] : []),
    ...(umask ? [`umask ${umask}`] : []),
    ...limits.map(([, flag, hard, soft]) => `ulimit -${flag} ${hard};ulimit -S${flag} ${soft}`),
  ].join(';')
  caches.of(cachedLimits).set(host.id, script)
  return script
}

/** What a session that starts now gets from this process. */
export async function inheritFromCaller(server: TmuxServer, given: Environment): Promise<Inheritance> {
  const { host, info } = server
  const [environment, limits] = await Promise.all([host.environment(), readLimits(server)])
  return { inherited: { ...environment, SHELL: info.shell }, given, limits }
}

/** The tmux command that makes a server hold it. Base64, because some versions escape what they show. */
export function holdCommand(id: SessionId, inheritance: Inheritance): Command {
  return ['set', '-s', OPTION_PREFIX + id, Buffer.from(JSON.stringify(inheritance)).toString('base64')]
}

export const forgetCommand = (id: SessionId): Command => ['set', '-squ', OPTION_PREFIX + id]

/** The commands that make another server hold all that this one does. */
export async function handOverCommands(server: TmuxServer): Promise<Command[]> {
  const [options = ''] = await server.run([['show', '-s']])
  const held = options.matchAll(new RegExp(`^(${OPTION_PREFIX}\\w+) "?([\\w+/=]+)"?$`, 'gm'))
  return [...held].map(([, name = '', value = '']) => ['set', '-s', name, value])
}

/** The part of an inheritance that is no secret. It is kept on disk, for when the server has gone. */
const outlineFormat: Format<{ names: string[]; limits: string }> = {
  version: 1,
  schema: z.object({ names: z.array(z.string()), limits: z.string() }),
}
const outlinePath = ({ dataDir }: Installation, id: SessionId): string =>
  join(sessionDir(dataDir, id), 'inheritance.json')

export function saveOutline(
  installation: Installation,
  id: SessionId,
  { given, inherited, limits }: Inheritance,
): Promise<void> {
  const outline = { names: Object.keys({ ...given, ...inherited }), limits }
  return installation.local.writeFile(outlinePath(installation, id), encodeStored(outline, outlineFormat))
}

async function readHeld(server: TmuxServer, id: SessionId): Promise<Inheritance | null> {
  const [held] = (await unlessAway(server.run([['show', '-sqv', OPTION_PREFIX + id]]))) ?? []
  return held ? inheritanceSchema.parse(JSON.parse(Buffer.from(held, 'base64').toString())) : null
}

/** A session that the first release started has its variables only in its tmux session, which sleep ends. */
export async function holdFirstReleaseVariables(
  installation: Installation,
  session: LiveSession,
): Promise<void> {
  const { id, server } = session
  if (await readHeld(server, id)) return
  const [listing = ''] = await server.run([['show-environment', '-t', `=${id}`]])
  // A value can span lines, so each is asked for by its name. A line that only looks like a name gives none.
  const names = [...listing.matchAll(/^([A-Za-z_]\w*)=/gm)].map(([, name = '']) => name)
  const shown = await server.run(names.map((name) => ['display', '-p', '-t', `=${id}:`, `#{${name}}`]))
  const values = names
    .map((name, at) => [name, shown[at] ?? ''] as const)
    .filter(([name, value]) => value || `\n${listing}\n`.includes(`\n${name}=\n`))
  const { ZDOTDIR, TUNDRA_ZDOTDIR, TUNDRA_SESSION, ...inherited }: Environment = Object.fromEntries(values)
  // An adopted session has none of ours.
  if (!TUNDRA_SESSION) return
  const usersZdotdir = ZDOTDIR?.startsWith(server.info.dataDir) ? TUNDRA_ZDOTDIR : ZDOTDIR
  if (usersZdotdir) inherited.ZDOTDIR = usersZdotdir
  const inheritance = { inherited, given: {}, limits: '' }
  await Promise.all([server.run([holdCommand(id, inheritance)]), saveOutline(installation, id, inheritance)])
}

/** The variables after the user's profile has run. If it fails or hangs, those from before it. */
async function afterProfile(
  { host, log }: TmuxServer,
  shell: string,
  env: Environment,
): Promise<Environment> {
  const print = `awk 'BEGIN { printf "\\001"; for (name in ENVIRON) printf "%s=%s\\001", name, ENVIRON[name] }'`
  const result = await host
    .run([shell, '-l', '-i', '-c', print], { env, timeoutMs: SLOW_LOGIN_MS })
    .catch(logUnlessAway(log, `The profile of ${shell} could not be run`))
  const pairs = result?.stdout.toString().matchAll(/\x01([A-Za-z_]\w*)=([^\x01]*)(?=\x01)/g) ?? []
  return { ...env, ...Object.fromEntries([...pairs].map(([, name = '', value = '']) => [name, value])) }
}

/**
 * What a session wakes with. If no server holds its own any more, that is the login environment, and `gone`
 * names the variables that it had besides. A command gets what the profile adds too, as it reads none itself.
 */
export async function inheritAgain(
  installation: Installation,
  { id, record, server }: Session,
  { shell, isCommand }: { shell: string; isCommand: boolean },
): Promise<{ inheritance: Inheritance; gone: string[] }> {
  const { host, info } = server
  const now = await host.environment()
  // A wake that was cut short may have left the record naming another server.
  const others = await (await installation.servers(record.host)).inUse()
  for (const holder of new Set([server, ...others])) {
    const held = await readHeld(holder, id)
    if (held)
      return { inheritance: { ...held, inherited: { ...held.inherited, ...afreshVariables(now) } }, gone: [] }
  }

  // What ssh gives is a login environment already.
  const login = host.id === LOCAL_HOST ? loginVariables(now, info, shell) : now
  const { names = [], limits = '' } =
    installation.files.load(outlinePath(installation, id), outlineFormat).value ?? {}
  const missing = names.filter((name) => !(name in login) && !isAfresh(name) && !SET_BY_US.test(name))
  const full = missing.length > 0 || isCommand ? await afterProfile(server, shell, login) : login
  return {
    inheritance: { inherited: isCommand ? full : login, given: {}, limits },
    gone: missing.filter((name) => !(name in full)),
  }
}
