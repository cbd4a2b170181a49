import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { dirname } from 'node:path'
import type { SshTarget } from '../../../shared/ssh-target'
import { type Environment, type Host, HostUnreachableError } from '../host'
import { throughLoginShell } from './quoting'

/** How ssh reaches the user: on this process's terminal, or through the askpass program that `env` names. */
export type Questions = 'terminal' | { env: Environment; cancelled: AbortSignal }

const OPTIONS = [
  'ControlPersist=5m',
  'ConnectTimeout=10',
  // A silent link is given up after 12 s.
  'ServerAliveInterval=3',
  'ServerAliveCountMax=3',
  'RemoteCommand=none',
  'LogLevel=ERROR',
]

export interface SshSetup {
  local: Host
  target: SshTarget
  controlPath: string
  /** Replaces the user's and the system's SSH config. */
  configFile: string | undefined
}

function sshLine(
  { target, controlPath, configFile }: SshSetup,
  flags: string[],
  options: string[],
): string[] {
  return [
    'ssh',
    ...(configFile ? ['-F', configFile] : []),
    ...(target.port ? ['-p', String(target.port)] : []),
    '-S',
    controlPath.replaceAll('%', '%%'),
    '-e',
    'none',
    ...flags,
    ...[...OPTIONS, ...options].flatMap((option) => ['-o', option]),
    '--',
    target.destination,
  ]
}

/** A config that accepts new host keys unasked is overruled. One that refuses them is not. */
async function hostKeyChecking(setup: SshSetup): Promise<string> {
  const { code, stdout, stderr } = await setup.local.run(sshLine(setup, ['-G'], []))
  if (code === 127) throw new HostUnreachableError('ssh was not found. Install the OpenSSH client.', true)
  if (code !== 0) throw new HostUnreachableError(`Correct your SSH config: ${stderr.trim()}`, true)
  return /^stricthostkeychecking (true|yes)$/m.test(stdout.toString()) ? 'yes' : 'ask'
}

/** Starts `sh` on the host, over the master connection, which it opens if there is none. */
export async function spawnShell(
  setup: SshSetup,
  questions: Questions | undefined,
): Promise<ChildProcessWithoutNullStreams> {
  await setup.local.makeFolder(dirname(setup.controlPath))
  const [ssh = '', ...args] = sshLine(
    setup,
    ['-T'],
    [
      'ControlMaster=auto',
      `StrictHostKeyChecking=${await hostKeyChecking(setup)}`,
      ...(questions ? [] : ['BatchMode=yes']),
    ],
  )
  // BatchMode does not reach a jump host's ssh. With no terminal and no askpass, that cannot ask either.
  const asking = typeof questions === 'object' ? questions.env : { SSH_ASKPASS_REQUIRE: 'never' }
  const env = { ...(await setup.local.environment()), ...asking }
  return spawn(ssh, [...args, 'exec /bin/sh'], { env, cwd: '/', detached: questions !== 'terminal' })
}

/** The local command line that runs a script on a terminal of the host, over the master connection. */
export function terminalLine(setup: SshSetup, script: string): string[] {
  const options = [
    'ControlMaster=no',
    'BatchMode=yes',
    'StrictHostKeyChecking=yes',
    'ClearAllForwardings=yes',
  ]
  return [...sshLine(setup, ['-tt'], options), throughLoginShell(script)]
}
