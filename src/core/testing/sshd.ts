import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import type { Sandbox } from './sandbox'

export type Sshd = Awaited<ReturnType<typeof startSshd>>

/**
 * A real sshd for each connection to a loopback port, known to the sandbox's ssh as `box`. Keys, both configs
 * and the home on the far side are the sandbox's own. The bytes pass through here, so a test can cut the link.
 */
export async function startSshd(sandbox: Sandbox, { isTrusted = true, passphrase = '' } = {}) {
  const dir = join(sandbox.root, 'ssh')
  const home = join(sandbox.root, 'remote home')
  const file = (name: string) => join(dir, name)
  for (const folder of [dir, home]) mkdirSync(folder)
  // Run as root, sshd insists on the empty folder that its service would have made.
  if (process.platform === 'linux' && process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true })
  writeFileSync(join(home, '.bash_profile'), `PATH='${sandbox.env.PATH}'\nPS1='box$ '\n`)

  function makeKey(name: string, secret = '') {
    rmSync(file(name), { force: true })
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-a', '1', '-N', secret, '-C', name, '-f', file(name)])
  }
  makeKey('host-key')
  makeKey('user-key', passphrase)

  /** `prelude` runs before each command, as an rc file would. `shell` stands in for the login shell. */
  function configure({
    path = sandbox.env.PATH,
    prelude = '',
    shell = '/bin/sh',
    authorized = 'user-key',
  } = {}) {
    writeFileSync(file('login'), `cd; PATH='${path}'\n${prelude}\nexec ${shell} -c "$SSH_ORIGINAL_COMMAND"\n`)
    const variables = `"HOME=${home}" "ZDOTDIR=${home}" "TMUX_TMPDIR=${home}" SHELL=/bin/bash`
    const lines = [
      `HostKey ${file('host-key')}`,
      `AuthorizedKeysFile ${file(authorized)}.pub`,
      'AuthenticationMethods publickey',
      'StrictModes no',
      'UsePAM no',
      'PermitUserRC no',
      `SetEnv ${variables}`,
      `ForceCommand /bin/sh ${file('login')}`,
    ]
    writeFileSync(file('sshd_config'), `${lines.join('\n')}\n`)
  }
  configure()

  const links = new Map<Socket, ChildProcess | null>()
  let state: 'up' | 'down' | 'silent' = 'up'
  let logins = 0
  const server = createServer((socket) => {
    socket.on('error', () => {})
    if (state === 'down') return void socket.destroy()
    if (state === 'silent') return void links.set(socket, null)
    logins++
    const args = ['-i', '-f', file('sshd_config'), '-E', file('log')]
    const sshd = spawn('/usr/sbin/sshd', args, { env: sandbox.env, stdio: ['pipe', 'pipe', 'ignore'] })
    links.set(socket.setNoDelay(), sshd)
    socket.pipe(sshd.stdin.on('error', () => {}))
    sshd.stdout.pipe(socket)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo

  const hostKey = readFileSync(file('host-key.pub'), 'utf8')
  writeFileSync(file('known_hosts'), isTrusted ? `[127.0.0.1]:${port} ${hostKey}` : '')
  const client = [
    `Host box\nHostName 127.0.0.1\nPort ${port}`,
    'Host *',
    `IdentityFile ${file('user-key')}`,
    'IdentitiesOnly yes',
    'IdentityAgent none',
    `UserKnownHostsFile ${file('known_hosts')}`,
    'GlobalKnownHostsFile /dev/null',
    // Tundra must overrule this.
    'StrictHostKeyChecking no',
  ]
  writeFileSync(file('config'), `${client.join('\n')}\n`)
  sandbox.env.TUNDRA_SSH_CONFIG = file('config')

  function cut() {
    state = 'down'
    for (const [socket, sshd] of links) {
      socket.destroy()
      sshd?.kill('SIGKILL')
    }
    links.clear()
  }
  const dataDir = () => join(home, '.tundra', readdirSync(join(home, '.tundra'))[0]!)
  return {
    home,
    file,
    address: `${userInfo().username}@127.0.0.1:${port}`,
    configure,
    dataDir,
    logins: () => logins,
    changeHostKey: () => makeKey('host-key'),
    /** Runs tmux against Tundra's server on the far side. */
    tmux: (...args: string[]) =>
      spawnSync('tmux', ['-u', '-S', join(dataDir(), 'tmux.sock'), ...args], {
        env: sandbox.env,
        encoding: 'utf8',
      }).stdout,
    /** Breaks every connection, and refuses new ones until `restore`. */
    cut,
    /** Passes no more bytes and tells neither end, as when a laptop leaves its network. */
    silence() {
      state = 'silent'
      for (const [socket, sshd] of links) {
        socket.unpipe()
        sshd?.stdout?.unpipe()
      }
    },
    restore: () => void (state = 'up'),
    stop() {
      cut()
      server.close()
    },
  }
}
