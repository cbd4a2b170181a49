import { Eye, WifiOff } from 'lucide-react'
import type { ReactNode } from 'react'
import { useLink } from '../../state/link'

/** In a browser, says that the link is down. It lies over the page, so that nothing changes size. */
export function LinkBanner(): ReactNode {
  return (
    !useLink(({ isUp }) => isUp) && (
      <p className="link-banner surface" role="alert">
        <WifiOff aria-hidden />
        <span>
          <strong>Connection lost. Reconnecting…</strong> Keys are not sent meanwhile, and the last ones may
          not have arrived.
        </span>
      </p>
    )
  )
}

export function ReadOnlyChip(): ReactNode {
  return (
    useLink(({ browser }) => browser?.readOnly) && (
      <span className="chip">
        <Eye aria-hidden /> Read-only
      </span>
    )
  )
}
