import { List, RotateCcw } from 'lucide-react'
import { type ReactNode, useId, useState } from 'react'
import { messageOf } from '../../../shared/errors'
import { settingsSchema } from '../../../shared/settings'
import { IconButton } from '../../ui/controls'
import { attempt } from '../../ui/notices'
import { sentence } from '../../ui/words'
import { pickFont } from './appearance'
import type { Field } from './fields'
import { SchemeSelect } from './SchemeControls'

interface Props {
  field: Field
  value: unknown
  /** Names the button that drops this value, if it has been changed. */
  resetLabel: string | null
  /** `undefined` drops the value. */
  save: (value: unknown) => unknown
}

export function SettingRow({
  field: { key, label, help, control },
  value,
  resetLabel,
  save,
}: Props): ReactNode {
  const id = useId()
  const [problem, setProblem] = useState('')
  const [draft, setDraft] = useState<string | null>(null)
  const shown = typeof value === 'string' || typeof value === 'number' ? String(value) : ''

  const commit = async (next: unknown): Promise<void> => {
    const issue = settingsSchema.shape[key].safeParse(next).error?.issues[0]
    setProblem(
      issue
        ? issue.code === 'invalid_type'
          ? `Enter ${control.kind === 'number' ? 'a number' : 'a value'}.`
          : issue.message
        : '',
    )
    try {
      if (issue) return
      await save(next)
      setDraft(null)
    } catch (error) {
      setProblem(messageOf(error))
    }
  }
  const commitText = (typed: string): void => {
    const text = typed.trim()
    if (text !== shown)
      return void commit(text === '' ? null : control.kind === 'number' ? Number(text) : text)
    setProblem('')
    setDraft(null)
  }
  const chooseFont = async (): Promise<void> => {
    const name = await pickFont()
    if (name) await commit(name)
  }

  return (
    <div className="setting">
      <div className="grow">
        <label htmlFor={id}>{label}</label>
        {help && <p className="muted">{help}</p>}
        {problem && (
          <p className="problem" role="alert">
            {problem}
          </p>
        )}
      </div>
      {resetLabel && (
        <IconButton
          icon={RotateCcw}
          label={`${label}: ${resetLabel}`}
          onClick={() => void commit(undefined)}
        />
      )}
      {control.kind === 'switch' && (
        <input
          id={id}
          type="checkbox"
          role="switch"
          checked={value === true}
          onChange={({ target }) => void commit(target.checked)}
        />
      )}
      {control.kind === 'choice' && (
        <select id={id} className="field" value={shown} onChange={({ target }) => void commit(target.value)}>
          {control.options.map((option) => (
            <option key={option} value={option}>
              {control.labels?.[option] ?? sentence(option)}
            </option>
          ))}
        </select>
      )}
      {control.kind === 'scheme' && (
        <SchemeSelect id={id} name={shown} choose={(name) => void commit(name)} />
      )}
      {control.kind === 'text' && control.listsFonts && (
        <IconButton
          icon={List}
          label="List the installed fonts"
          onClick={() => attempt('The fonts could not be listed', chooseFont)}
        />
      )}
      {(control.kind === 'number' || control.kind === 'text') && (
        <span className="with-unit" data-kind={control.kind}>
          <input
            id={id}
            className="field"
            value={draft ?? shown}
            onChange={({ target }) => setDraft(target.value)}
            placeholder={control.empty}
            aria-invalid={problem !== ''}
            onBlur={({ target }) => commitText(target.value)}
            onKeyDown={({ key: pressed, currentTarget }) =>
              pressed === 'Enter' && commitText(currentTarget.value)
            }
          />
          {control.kind === 'number' && <span className="muted">{control.unit}</span>}
        </span>
      )}
    </div>
  )
}
