import { type ReactNode, useState } from 'react'
import type { Question, SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { attempt } from '../../ui/notices'

/** Answers a waiting program without zooming in. */
export function AnswerBox({
  id,
  name,
  question,
}: {
  id: SessionId
  name: string
  question: Question
}): ReactNode {
  const [text, setText] = useState('')
  return (
    <form
      className="answer-box"
      onDoubleClick={(event) => event.stopPropagation()}
      onSubmit={(event) => {
        event.preventDefault()
        setText('')
        attempt('The answer was not sent', () => tundra.sessions.send(id, `${text}\r`))
      }}
    >
      <input
        className="field"
        type={question.secret ? 'password' : 'text'}
        aria-label={`Answer ${name}`}
        placeholder={question.text || 'Answer'}
        title={question.text}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </form>
  )
}
