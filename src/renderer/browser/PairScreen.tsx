import { type ReactNode, useState } from 'react'

interface Props {
  /** Why the last try was refused. */
  problem: string | null
  pair: (code: string) => void
}

export function PairScreen({ problem, pair }: Props): ReactNode {
  const [code, setCode] = useState('')
  return (
    <main className="setup pairing">
      <img src="/icon.png" alt="" width={56} height={56} />
      <h1>Connect to Tundra</h1>
      <p className="muted">
        In the app, choose “Connect a device”, or run <code>tundra pair</code>. Then enter its code.
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault()
          pair(code)
        }}
      >
        <input
          autoFocus
          className="field"
          aria-label="Pairing code"
          placeholder="ABCD-2345"
          autoCapitalize="characters"
          autoComplete="one-time-code"
          spellCheck={false}
          maxLength={20}
          value={code}
          onChange={({ target }) => setCode(target.value)}
        />
        <button className="button primary" disabled={!code.trim()}>
          Connect
        </button>
      </form>
      {problem && (
        <p className="problem" role="alert">
          {problem}
        </p>
      )}
    </main>
  )
}
