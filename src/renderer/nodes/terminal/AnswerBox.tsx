import { type ReactNode, useState } from 'react'
import type { SessionView } from '../../../shared/session-view'
import { answerWith, useAttention } from '../../state/attention'
import { tundra } from '../../state/bridge'
import { isReadOnly } from '../../state/link'
import { attempt } from '../../ui/notices'

interface FieldProps {
  session: SessionView
  hint: string
  isSecret?: boolean
  send: (text: string) => Promise<void>
}

function AnswerField({ session: { name, needsAnswer }, hint, isSecret, send }: FieldProps): ReactNode {
  const [text, setText] = useState('')
  const submit = async (): Promise<void> => {
    setText('')
    await send(text).catch((error: unknown) => {
      if (!isSecret) setText((now) => now || text)
      throw error
    })
  }
  return (
    <form
      className="answer-box"
      data-asks={needsAnswer}
      onDoubleClick={(event) => event.stopPropagation()}
      onSubmit={(event) => {
        event.preventDefault()
        attempt('The answer was not sent', submit)
      }}
    >
      <input
        className="field"
        type={isSecret ? 'password' : 'text'}
        aria-label={`Answer ${name}`}
        placeholder={hint || 'Answer'}
        title={hint}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </form>
  )
}

/** Answers a waiting program or an agent without zooming in. */
export function AnswerBox({ session }: { session: SessionView }): ReactNode {
  const { id, question, agent, runsShell } = session
  const item = useAttention(({ items }) => items.find((each) => each.id === id))
  if (isReadOnly()) return null
  if (item?.dialog)
    return (
      <div
        className="answer-box answer-choices"
        role="group"
        aria-label={`Answer ${session.name}`}
        onDoubleClick={(event) => event.stopPropagation()}
      >
        <p title={item.dialog.lines.join('\n')}>{item.text}</p>
        {item.dialog.choices.map((choice, at) => (
          <button key={at} className="button" title={choice} onClick={() => answerWith(item, at)}>
            <span className="clipped">{choice}</span>
          </button>
        ))}
      </div>
    )
  if (question)
    return (
      <AnswerField
        session={session}
        hint={question.text}
        isSecret={question.secret}
        send={(text) => tundra.sessions.send(id, `${text}\r`)}
      />
    )
  if (agent?.status !== 'done' || !runsShell || session.state !== 'waiting') return null
  return <AnswerField session={session} hint="Reply" send={(text) => tundra.agents.tell(id, text)} />
}
