// The TCP sockets of this machine, and which of them belong to some processes.
import { SocketAddress } from 'node:net'
import type { Host } from '../hosts/host'
import { readOpenFiles, socketsIn } from '../processes/open-files'
import { runTool } from '../processes/process-table'

export interface Endpoint {
  address: string
  port: number
}

export interface TcpSocket {
  local: Endpoint
  remote: Endpoint
  /** `open` includes one that waits to be accepted. The kernel lists a `closed` one for half a minute or more. */
  state: 'listening' | 'open' | 'closed'
  /** Whether an IPv6 wildcard takes IPv4 too; `null` on Linux, which does not say. */
  isDualStack: boolean | null
  /** What `readSocketKeys` knows it by. */
  key: string
}

export const isWildcard = (address: string): boolean => address === '::' || address === '0.0.0.0'

/** An IPv4 address that is written as an IPv6 one is the same address. */
export const plainAddress = (address: string): string => address.replace(/^::ffff:(?=\d+\.)/, '')

/** Linux prints each group of four bytes as a number in the machine's byte order, which is little-endian. */
function procEndpoint(hex: string, port: string): Endpoint {
  const bytes = Buffer.from(hex, 'hex').swap32()
  const groups = bytes.toString('hex').match(/.{4}/g) ?? []
  const address =
    bytes.length === 4
      ? bytes.join('.')
      : new SocketAddress({ address: groups.join(':'), family: 'ipv6' }).address
  return { address: plainAddress(address), port: parseInt(port, 16) }
}

const PROC_ENDPOINT = '([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4})'
const PROC_ROW = new RegExp(`^ *\\d+: ${PROC_ENDPOINT} ${PROC_ENDPOINT} (\\w\\w)(?: +\\S+){5} +(\\d+)`, 'gm')
const PROC_STATES: Record<string, TcpSocket['state']> = { '0A': 'listening', '06': 'closed', '07': 'closed' }

/** Reads /proc/net/tcp and /proc/net/tcp6. */
export function parseProcSockets(table: string): TcpSocket[] {
  return Array.from(table.matchAll(PROC_ROW), ([, ...fields]) => {
    const [local = '', localPort = '', remote = '', remotePort = '', state = '', inode = ''] = fields
    return {
      local: procEndpoint(local, localPort),
      remote: procEndpoint(remote, remotePort),
      state: PROC_STATES[state] ?? 'open',
      isDualStack: null,
      key: inode,
    }
  })
}

const NETSTAT_ROW = /^tcp(4|6|46) +\d+ +\d+ +(\S+)\.(\d+) +(\S+)\.(\d+|\*) +([A-Z_\d]+)/gm
const NETSTAT_STATES: Record<string, TcpSocket['state']> = {
  LISTEN: 'listening',
  TIME_WAIT: 'closed',
  CLOSED: 'closed',
}

const macKey = (address: string, port: string, remotePort = '*'): string =>
  `${plainAddress(address)} ${port} ${remotePort}`

/** Reads macOS's `netstat -anW -p tcp`, which calls a socket for both kinds of address `tcp46`. */
export function parseNetstatSockets(table: string): TcpSocket[] {
  return Array.from(table.matchAll(NETSTAT_ROW), ([, family, ...fields]) => {
    const [local = '', localPort = '', remote = '', remotePort = '', state = ''] = fields
    const endpoint = (address: string, port: string): Endpoint => ({
      address: address === '*' ? (family === '4' ? '0.0.0.0' : '::') : plainAddress(address),
      port: Number(port) || 0,
    })
    return {
      local: endpoint(local, localPort),
      remote: endpoint(remote, remotePort),
      state: NETSTAT_STATES[state] ?? 'open',
      isDualStack: family === '46',
      key: macKey(local, localPort, remotePort),
    }
  })
}

/** Reads `lsof -Fn`, which names a socket as `*:80` or `[::1]:80->[::1]:50000`. */
export function parseLsofKeys(text: string): string[] {
  const rows = text.matchAll(/^n\[?([^\s\]>]+?)\]?:(\d+)(?:->\S+:(\d+))?$/gm)
  return Array.from(rows, ([, address = '', port = '', remotePort]) => macKey(address, port, remotePort))
}

export const isLinux = async (host: Host): Promise<boolean> => (await host.info()).platform === 'linux'

export async function readSockets(host: Host): Promise<TcpSocket[]> {
  if (await isLinux(host))
    return parseProcSockets((await host.readFiles(['/proc/net/tcp', '/proc/net/tcp6'])).join('\n'))
  return parseNetstatSockets(await runTool(host, ['/usr/sbin/netstat', '-anW', '-p', 'tcp']))
}

/** The keys of the sockets that these processes hold. */
export async function readSocketKeys(host: Host, pids: number[]): Promise<Set<string>> {
  if (pids.length === 0) return new Set()
  if (await isLinux(host)) return new Set((await readOpenFiles(host, pids, Infinity)).flatMap(socketsIn))
  const lsof = ['/usr/sbin/lsof', '-nP', '-a', '-iTCP', '-Fn', '-p', pids.join()]
  return new Set(parseLsofKeys(await runTool(host, lsof)))
}

/** Whether a connection to one of these could arrive at the other. */
export const overlap = (a: Endpoint, b: Endpoint): boolean =>
  a.port === b.port && (a.address === b.address || isWildcard(a.address) || isWildcard(b.address))

export interface Connection {
  /** The same for both of its ends, and after it has closed. */
  name: string
  isOpen: boolean
}

/**
 * The connections to these listeners that the kernel still lists. Those that the holders of `ownKeys` made to
 * themselves, as a server does to its workers, are left out.
 */
export function connectionsTo(
  listeners: Endpoint[],
  sockets: TcpSocket[],
  ownKeys?: Set<string>,
): Connection[] {
  const isServed = (end: Endpoint): boolean => listeners.some((listener) => overlap(listener, end))
  const nameOf = (client: Endpoint, server: Endpoint): string =>
    `${client.address} ${client.port} ${server.port}`
  const openByName = new Map<string, boolean>()
  const own = new Set<string>()
  for (const { local, remote, state, key } of sockets) {
    if (state === 'listening') continue
    if (isServed(local)) openByName.set(nameOf(remote, local), state === 'open')
    // When a client on this machine closes first, only its end stays listed.
    else if (isServed(remote) && (local.address === remote.address || remote.address.startsWith('127.'))) {
      const name = nameOf(local, remote)
      if (ownKeys?.has(key)) own.add(name)
      else if (!openByName.has(name)) openByName.set(name, false)
    }
  }
  return [...openByName].flatMap(([name, isOpen]) => (own.has(name) ? [] : { name, isOpen }))
}
