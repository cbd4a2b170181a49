import { Smartphone } from 'lucide-react'
import { type ReactNode, useEffect, useMemo, useState } from 'react'
import { encode } from 'uqr'
import type { Device, Pairing } from '../../../shared/bridge/devices'
import { messageOf } from '../../../shared/errors'
import { tundra } from '../../state/bridge'
import { type Command, runCommand } from '../../state/commands'
import { useGlobalSettings } from '../../state/settings'
import { attempt } from '../../ui/notices'
import { Dialog, type OverlayProps, showOverlay } from '../../ui/overlays'
import { count } from '../../ui/words'

const SUGGESTED_PORT = 7717

function useDevices(): Device[] {
  const [devices, setDevices] = useState<Device[]>([])
  useEffect(() => {
    void tundra.devices.list().then(setDevices)
    return tundra.devices.onChanged(setDevices)
  }, [])
  return devices
}

function QrCode({ text }: { text: string }): ReactNode {
  const { size, data } = useMemo(() => encode(text, { border: 3 }), [text])
  const squares = data.flatMap((row, y) => row.flatMap((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : [])))
  return (
    <svg
      className="qr-code"
      role="img"
      aria-label="QR code"
      viewBox={`0 0 ${size} ${size}`}
      shapeRendering="crispEdges"
    >
      <path d={squares.join('')} />
    </svg>
  )
}

function Code({
  pairing: { url, code, expiresAt },
  onExpired,
}: {
  pairing: Pairing
  onExpired: () => void
}): ReactNode {
  const { origin, protocol } = new URL(url)
  useEffect(() => {
    const timer = setTimeout(onExpired, Date.parse(expiresAt) - Date.now())
    return () => clearTimeout(timer)
  }, [expiresAt, onExpired])
  return (
    <div className="pairing-code">
      <QrCode text={url} />
      <div>
        <p>
          Scan it, or open <code>{origin}</code> and enter
        </p>
        <strong aria-label={`Code ${code}`}>{code}</strong>
        <p className="muted">It works once, for five minutes.</p>
        {protocol === 'http:' && (
          <p className="muted">
            Only this machine can open that address. For a phone, put <code>tailscale serve</code> in front of
            it, and add its name to <code>browserAccessHosts</code> in settings.json.
          </p>
        )}
      </div>
    </div>
  )
}

function DeviceRow({ device: { id, name, readOnly, connected, lastSeenAt } }: { device: Device }): ReactNode {
  return (
    <li>
      <span className="clipped">{name}</span>
      {readOnly && <span className="chip">Read-only</span>}
      <span className="grow" />
      {connected ? (
        <span className="status" data-tone="working">
          Connected
        </span>
      ) : (
        <span className="muted figure">{new Date(lastSeenAt).toLocaleString()}</span>
      )}
      <button
        className="button"
        aria-label={`Revoke ${name}`}
        onClick={() => attempt('The device was not revoked', () => tundra.devices.revoke(id))}
      >
        Revoke
      </button>
    </li>
  )
}

function DevicesDialog({ close }: OverlayProps): ReactNode {
  const port = useGlobalSettings(({ browserAccessPort }) => browserAccessPort)
  const devices = useDevices()
  const [shown, setShown] = useState<(Pairing & { known: string[] }) | null>(null)
  const [problem, setProblem] = useState<string | null>(null)
  // A device that has come since the code was shown has used it.
  const pairing = shown && devices.every(({ id }) => shown.known.includes(id)) ? shown : null

  async function showCode(readOnly: boolean): Promise<void> {
    const pair = (): Promise<Pairing> => tundra.devices.pair({ readOnly })
    try {
      // With no port in the settings, `tundra serve --port` may have opened one.
      const made = await pair().catch(async (error: unknown) => {
        if (port !== null) throw error
        await tundra.settings.set('browserAccessPort', SUGGESTED_PORT)
        return pair()
      })
      setShown({ ...made, known: devices.map(({ id }) => id) })
      setProblem(null)
    } catch (error) {
      setProblem(messageOf(error))
    }
  }
  const turnOff = (): void => {
    setShown(null)
    attempt('Browser access was not turned off', () => tundra.settings.set('browserAccessPort', null))
  }

  return (
    <Dialog
      title="Connect a device"
      header={
        port !== null && (
          <button className="button" onClick={turnOff}>
            Turn off
          </button>
        )
      }
      close={close}
    >
      <div className="dialog-body devices">
        {pairing ? (
          <Code pairing={pairing} onExpired={() => setShown(null)} />
        ) : (
          <>
            <p className="muted">
              A paired phone or browser can run anything as you. A read-only one can read all that your
              terminals show.
              {port === null && ` Showing a code turns browser access on, at 127.0.0.1:${SUGGESTED_PORT}.`}
            </p>
            <div className="dialog-buttons">
              <button className="button" onClick={() => void showCode(true)}>
                Show a read-only code
              </button>
              <button className="button primary" onClick={() => void showCode(false)}>
                Show a code
              </button>
            </div>
          </>
        )}
        {problem && (
          <p className="problem" role="alert">
            {problem}
          </p>
        )}
        {devices.length > 0 && (
          <section>
            <h3>Paired devices</h3>
            <ul>
              {devices.map((device) => (
                <DeviceRow key={device.id} device={device} />
              ))}
            </ul>
          </section>
        )}
      </div>
    </Dialog>
  )
}

export const connectDevice: Command = {
  id: 'connectDevice',
  title: 'Connect a device…',
  keywords: 'phone browser pair revoke',
  isDesktopOnly: true,
  run: () => showOverlay('devices', (close) => <DevicesDialog close={close} />),
}

/** It is in the top bar while any device is connected. */
export function ConnectedDevices(): ReactNode {
  const connected = useDevices().filter((device) => device.connected)
  return (
    connected.length > 0 && (
      <button
        className="bar-button"
        title={connected.map(({ name }) => name).join('\n')}
        onClick={() => runCommand('connectDevice')}
      >
        <Smartphone aria-hidden /> {count(connected.length, 'device')}
      </button>
    )
  )
}
