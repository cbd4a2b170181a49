import { resolve } from 'node:path'
import { expect } from 'vitest'
import type { Installation } from '../../core/installation'
import { readSockets } from '../../core/on-demand/sockets'
import { request } from '../../core/testing/requests'
import { connectClient, startService } from './test-client'

export const SERVER = resolve('src/main/testing/on-demand-server.mjs')

export const ask = async (port: number, path?: string, host?: string) =>
  JSON.parse(await request(port, path, host)) as { pid: number; cwd: string; flavour?: string; path: string }

/** The addresses that listen on a port. Unlike a connection, this wakes nothing. */
export async function listenersOn({ local }: Installation, port: number) {
  const sockets = await readSockets(local)
  return sockets.flatMap(({ state, local }) =>
    state === 'listening' && local.port === port ? local.address : [],
  )
}

export async function startRig(installation: Installation) {
  const service = await startService(installation)
  const client = connectClient(service)
  client.tundra.app.ready()
  const summary = async (id: string) => (await service.sessions.describe(id)).summary
  const untilState = (id: string, state: string) =>
    expect.poll(async () => (await summary(id)).state).toBe(state)
  /** Resolves once the terminal's own server listens. */
  const untilServing = (id: string) =>
    expect.poll(() => client.tundra.onDemand.preview(id).then(() => 'serving', String)).toBe('serving')
  async function sleep(id: string) {
    await untilServing(id)
    await client.tundra.sessions.sleep(id)
    expect(await summary(id)).toMatchObject({ state: 'asleep', pid: null })
  }
  async function runMarked(command: string[], cwd?: string) {
    const { id } = await client.tundra.sessions.create({ command, cwd })
    await untilServing(id)
    await client.tundra.onDemand.mark(id)
    return id
  }
  return { ...client, service, summary, untilState, untilServing, sleep, runMarked }
}
