import { type ReactNode, useState } from 'react'
import type { LoginQuestion } from '../../../shared/bridge/remote'
import { tundra } from '../../state/bridge'
import { closeOverlay, Dialog, type OverlayProps, showOverlay } from '../../ui/overlays'

const ACTIONS: Record<LoginQuestion['kind'], string | null> = {
  secret: 'Log in',
  'host-key': 'Trust and connect',
  confirm: 'Yes',
  notice: null,
}

/** Matches the "(yes/no)" in a question from ssh. It is removed, because the buttons give those answers. */
const ANSWERS = /\s*\(yes\/no[^)]*\)(?=\??$)/

function LoginDialog({ id, host, kind, text, close }: LoginQuestion & OverlayProps): ReactNode {
  const [secret, setSecret] = useState('')
  const title = kind === 'host-key' ? `Trust ${host}?` : `Log in to ${host}`
  const answer = (reply: string | null): void => {
    tundra.remote.answer(id, reply)
    close()
  }
  return (
    <Dialog title={title} className="question login" header="hidden" close={() => answer(null)}>
      <form
        onSubmit={(event) => {
          event.preventDefault()
          answer(kind === 'secret' ? secret : 'yes')
        }}
      >
        <h2 aria-hidden>{title}</h2>
        <p id={id}>{text.replace(ANSWERS, '')}</p>
        {kind === 'secret' && (
          <input
            autoFocus
            type="password"
            className="field"
            aria-labelledby={id}
            maxLength={1000}
            value={secret}
            onChange={(event) => setSecret(event.target.value)}
          />
        )}
        <div className="dialog-buttons">
          <button type="button" className="button" autoFocus={kind !== 'secret'} onClick={() => answer(null)}>
            Cancel
          </button>
          {ACTIONS[kind] && <button className="button primary">{ACTIONS[kind]}</button>}
        </div>
      </form>
    </Dialog>
  )
}

/** Shows what ssh asks during a login. */
export function followLogins(): void {
  tundra.remote.onQuestion((question) =>
    showOverlay(question.id, (close) => <LoginDialog {...question} close={close} />),
  )
  tundra.remote.onWithdrawn(closeOverlay)
}
