import { Copy, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Root } from 'react-dom/client'
import { tundra } from '../state/bridge'
import { IconButton } from '../ui/controls'

interface Props {
  problem: string
  installCommand: string | null
  retry: () => void
}

function SetupScreen({ problem, installCommand, retry }: Props): ReactNode {
  return (
    <main className="setup">
      <TriangleAlert aria-hidden />
      <h1>{installCommand ? 'Tundra needs tmux' : 'Tundra could not start tmux'}</h1>
      <p role="alert">{problem}</p>
      {installCommand && (
        <>
          <p className="muted">It keeps your terminals running when the app is closed. Install it with:</p>
          <div className="install-command surface">
            <code>{installCommand}</code>
            <IconButton
              icon={Copy}
              label="Copy the command"
              onClick={() => void tundra.app.writeClipboard(installCommand)}
            />
          </div>
        </>
      )}
      <button autoFocus className="button primary" onClick={retry}>
        Retry
      </button>
    </main>
  )
}

/** Resolves with the user's home folder once tmux works, however many retries that takes. */
export async function connectToService(root: Root): Promise<string> {
  for (;;) {
    const readiness = await tundra.app.connect()
    if (readiness.ok) return readiness.home
    await new Promise<void>((retry) => root.render(<SetupScreen {...readiness} retry={retry} />))
  }
}
