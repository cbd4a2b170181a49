import type { ReactNode } from 'react'
import { allSchemes, findScheme, type Scheme, themeOf } from '../../../shared/schemes'
import { useSettings } from '../../state/settings'
import { sentence } from '../../ui/words'

/** A scheme's text and its six colours, on its background. */
export function Swatch({ scheme: { background, foreground, ansi } }: { scheme: Scheme }): ReactNode {
  return (
    <span className="scheme-swatch" style={{ background }} aria-hidden>
      {[foreground, ...ansi.slice(1, 7)].map((color, at) => (
        <i key={at} style={{ background: color }} />
      ))}
    </span>
  )
}

interface Props {
  id: string
  name: string
  choose: (name: string) => void
}

export function SchemeSelect({ id, name, choose }: Props): ReactNode {
  const imported = useSettings((settings) => settings.importedSchemes)
  const found = findScheme(name, imported)
  return (
    <>
      {found && <Swatch scheme={found[1]} />}
      <select
        id={id}
        className="field"
        data-kind="text"
        value={found?.[0] ?? name}
        onChange={({ target }) => choose(target.value)}
      >
        {!found && <option value={name}>{name} (not found)</option>}
        {['dark', 'light'].map((theme) => (
          <optgroup key={theme} label={sentence(theme)}>
            {allSchemes(imported).map(
              ([each, scheme]) => themeOf(scheme) === theme && <option key={each}>{each}</option>,
            )}
          </optgroup>
        ))}
      </select>
    </>
  )
}
