// The entry of the page in a browser. It pairs and connects, and only then loads the canvas or the phone's layout.
import './app/styles.css'
import { createRoot } from 'react-dom/client'
import type { Hello } from '../shared/bridge/browser'
import { BrowserBridge } from './browser/bridge'
import { PairScreen } from './browser/PairScreen'
import { ServiceSocket } from './browser/socket'
import { useLink } from './state/link'
import './ui/theme'

/** Not a cookie, which every other port of this host would be sent too. */
const TOKEN = 'tundra token'
/** Why the page was loaded again, for the screen that then asks for a code. */
const REFUSAL = 'tundra refusal'
const PHONE = '(max-width: 700px), (pointer: coarse) and (max-height: 500px)'

const DEVICES = ['iPhone', 'iPad', 'Android', 'Mac', 'Windows', 'Linux']
const BROWSERS = { Firefox: /Firefox|FxiOS/, Edge: /Edg/, Chrome: /Chrome|CriOS/, Safari: /Safari/ }

function deviceName(): string {
  const { userAgent } = navigator
  const browser = Object.entries(BROWSERS).find(([, mark]) => mark.test(userAgent))?.[0] ?? 'A browser'
  return [browser, DEVICES.find((name) => userAgent.includes(name))].filter(Boolean).join(' on ')
}

const gate = createRoot(document.getElementById('root')!)
let socket: ServiceSocket
const bridge = new BrowserBridge(() => socket)

function askForCode(problem: string | null): void {
  gate.render(<PairScreen problem={problem} pair={(code) => connect({ code, name: deviceName() })} />)
}

function connect(hello: Hello): void {
  const isLoaded = (): boolean => useLink.getState().browser !== null
  socket = new ServiceSocket(hello, {
    event: (channel, payload) => bridge.raise(channel, payload),
    welcomed({ readOnly, token }) {
      if (token) localStorage.setItem(TOKEN, token)
      if (isLoaded()) {
        useLink.setState(({ comebacks }) => ({ isUp: true, comebacks: comebacks + 1 }))
        return void bridge.catchUp()
      }
      useLink.setState({ browser: { readOnly }, isUp: true })
      window.tundra = bridge.tundra
      gate.unmount()
      void (matchMedia(PHONE).matches ? import('./phone') : import('./main'))
    },
    lost() {
      useLink.setState({ isUp: false })
      if (!isLoaded())
        gate.render(
          <main className="setup">
            <p role="status">Waiting for Tundra…</p>
          </main>,
        )
    },
    refused(reason) {
      const stored = localStorage.getItem(TOKEN)
      // A device that is paired already may open an old link.
      if ('code' in hello && stored && !isLoaded()) return connect({ token: stored })
      localStorage.removeItem(TOKEN)
      if (!isLoaded()) return askForCode(reason)
      // Loading the page again takes every terminal's text off it.
      sessionStorage.setItem(REFUSAL, reason)
      location.reload()
    },
  })
}

const code = new URLSearchParams(location.hash.slice(1)).get('code')
const token = localStorage.getItem(TOKEN)
history.replaceState(null, '', '/')
addEventListener('hashchange', () => location.hash && location.reload())
if (code) connect({ code, name: deviceName() })
else if (token) connect({ token })
else askForCode(sessionStorage.getItem(REFUSAL))
sessionStorage.removeItem(REFUSAL)
