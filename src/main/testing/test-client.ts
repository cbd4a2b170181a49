import headless from '@xterm/headless'
import { onTestFinished } from 'vitest'
import type { Installation } from '../../core/installation'
import { mapContracts, type ServiceCalls, serviceContract } from '../../shared/bridge'
import { applyPatch, layoutOf } from '../../shared/layout'
import type { Transport } from '../clients/client'
import { createService, type Service } from '../service'

export async function startService(installation: Installation) {
  const service = createService(installation)
  onTestFinished(() => service.dispose())
  const readiness = await service.start()
  if (!readiness.ok) throw new Error(readiness.problem)
  return service
}

/** A client as the page is one, with terminals that need no page. */
export function connectClient(service: Service, extras: Partial<Transport> = {}) {
  const listeners = new Map<string, Set<(payload: never) => void>>()
  const line = service.connect({
    ...extras,
    send: (channel, payload) =>
      listeners.get(channel)?.forEach((listener) => listener(structuredClone(payload) as never)),
  })
  const tundra = mapContracts([serviceContract], ({ kind }, channel) => async (...args: unknown[]) => {
    if (kind === 'event')
      return listeners.set(channel, (listeners.get(channel) ?? new Set()).add(args[0] as never))
    const answer = await line.call(channel, args)
    if (!answer.ok && kind === 'call') throw new Error(answer.message)
    return answer.ok && answer.value
  }) as unknown as ServiceCalls

  const notices: Parameters<Parameters<ServiceCalls['app']['onNotice']>[0]>[0][] = []
  const released: string[] = []
  tundra.app.onNotice((notice) => notices.push(notice))
  tundra.terminal.onRelease((id) => released.push(id))

  /** Reports that exactly these terminals are live on its screen. */
  const show = (...ids: string[]) =>
    tundra.terminal.report({ live: ids, onScreen: ids, selected: [], focused: null })

  function watch(watched: string) {
    const terminal = new headless.Terminal({ allowProposedApi: true })
    const seen = { snapshots: 0, bytes: 0, unacknowledged: 0, isStalled: false }
    const catchUp = () => {
      seen.isStalled = false
      tundra.terminal.acknowledge(watched, seen.unacknowledged)
      seen.unacknowledged = 0
    }
    tundra.terminal.onSnapshot(({ id, snapshot }) => {
      if (id !== watched) return
      seen.snapshots++
      terminal.write('', () => terminal.resize(snapshot.cols, snapshot.rows))
      terminal.write(`\x18\x1bc${snapshot.data}`)
    })
    tundra.terminal.onOutput(({ id, bytes }) => {
      if (id !== watched) return
      seen.bytes += bytes.length
      seen.unacknowledged += bytes.length
      terminal.write(bytes)
      if (!seen.isStalled) catchUp()
    })
    tundra.terminal.view(watched, { hasContents: false })
    async function text() {
      await new Promise<void>((resolve) => terminal.write('', resolve))
      const { active } = terminal.buffer
      return Array.from({ length: terminal.rows }, (_, row) =>
        active.getLine(active.baseY + row)!.translateToString(true),
      )
        .join('\n')
        .trimEnd()
    }
    return { seen, text, catchUp, terminal }
  }

  /** Gives a function that returns the layout as this client knows it. */
  async function followLayout() {
    let layout = layoutOf((await tundra.workspaces.load()).workspaces)
    tundra.workspaces.onChanged(({ patch }) => (layout = applyPatch(layout, patch)))
    return () => layout
  }

  return { followLayout, tundra, line, notices, released, show, watch }
}
