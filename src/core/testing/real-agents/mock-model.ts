import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

type Command = { command: string; inBackground?: boolean }
type NewFile = { file: string; content: string }
/** A reply is some text, a shell command to run, or a file to create at a full path. One that is `held` waits for `release`. */
export type Reply = { text: string } | Command | NewFile | 'never' | 'held'

const named = (type: string, data: object) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}`
const plain = (data: object) => `data: ${JSON.stringify(data)}`

type Answer = Exclude<Reply, string>
type Encoder = (reply: Answer, id: string) => string[]

const anthropic: Encoder = (reply, id) => {
  const usage = { input_tokens: 1, output_tokens: 1 }
  const tool = (name: string, input: object) => [
    { type: 'tool_use', id: `toolu_${id}`, name, input: {} },
    { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    'tool_use',
  ]
  const [block, delta, stop] =
    'text' in reply
      ? [{ type: 'text', text: '' }, { type: 'text_delta', text: reply.text }, 'end_turn']
      : 'file' in reply
        ? tool('Write', { file_path: reply.file, content: reply.content })
        : tool('Bash', { command: reply.command, run_in_background: reply.inBackground })
  const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'mock', content: [], usage }
  return [
    named('message_start', { message }),
    named('content_block_start', { index: 0, content_block: block }),
    named('content_block_delta', { index: 0, delta }),
    named('content_block_stop', { index: 0 }),
    named('message_delta', { delta: { stop_reason: stop }, usage }),
    named('message_stop', {}),
  ]
}

const patchFor = ({ file, content }: NewFile) =>
  `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${file}\n${content.replace(/^(?=.)/gm, '+')}*** End Patch\nEOF`

const responses: Encoder = (reply, id) => {
  const escalated = { sandbox_permissions: 'require_escalated', justification: 'test', yield_time_ms: 300 }
  const item =
    'text' in reply
      ? {
          type: 'message',
          role: 'assistant',
          id: `m${id}`,
          content: [{ type: 'output_text', text: reply.text }],
        }
      : {
          type: 'function_call',
          call_id: `c${id}`,
          name: 'exec_command',
          arguments: JSON.stringify(
            'file' in reply ? { cmd: patchFor(reply) } : { cmd: reply.command, ...escalated },
          ),
        }
  return [
    named('response.created', { response: { id } }),
    named('response.output_item.done', { item }),
    named('response.completed', { response: { id } }),
  ]
}

const gemini: Encoder = (reply) => {
  const call = (name: string, args: object) => ({ functionCall: { name, args } })
  const part =
    'text' in reply
      ? reply
      : 'file' in reply
        ? call('write_file', { file_path: reply.file, content: reply.content })
        : call('run_shell_command', { command: reply.command, is_background: reply.inBackground })
  const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 }
  return [
    plain({
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }],
      usageMetadata,
    }),
  ]
}

const completions: Encoder = (reply, id) => {
  const call = (name: string, input: object) => ({
    tool_calls: [
      { index: 0, id: `t${id}`, type: 'function', function: { name, arguments: JSON.stringify(input) } },
    ],
  })
  const delta =
    'text' in reply
      ? { content: reply.text }
      : 'file' in reply
        ? call('write', { filePath: reply.file, content: reply.content })
        : call('bash', {
            command: reply.inBackground ? `(${reply.command}) >/dev/null 2>&1 &` : reply.command,
            description: 'test',
          })
  return [
    plain({ id, choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] }),
    plain({ id, choices: [{ index: 0, delta: {}, finish_reason: 'text' in reply ? 'stop' : 'tool_calls' }] }),
    'data: [DONE]',
  ]
}

const ENCODERS = Object.entries({
  '/v1/messages?': anthropic,
  '/responses': responses,
  ':streamGenerateContent': gemini,
  '/chat/completions': completions,
})

/** A model on loopback that speaks each CLI's protocol. Requests without tools only ask for a title. */
export async function startMockModel() {
  const turns: string[] = []
  const replies: Reply[] = []
  const held: ((reply: Answer) => void)[] = []
  const answer = (url: string, body: string, response: ServerResponse) => {
    const encode = ENCODERS.find(([path]) => url.includes(path))?.[1]
    if (!encode) return response.writeHead(404).end()
    const isTurn = /"(Bash|exec_command|run_shell_command|bash)"/.test(
      JSON.stringify(JSON.parse(body).tools ?? []),
    )
    if (isTurn) turns.push(body)
    const reply = (isTurn && replies.shift()) || { text: 'Noted.' }
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    const send = (given: Answer) => response.end(`${encode(given, String(turns.length)).join('\n\n')}\n\n`)
    if (reply === 'held') held.push(send)
    else if (reply !== 'never') send(reply)
  }
  const server = createServer((request, response) => {
    void text(request).then((body) => answer(request.url ?? '', body, response))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** The body of each request so far. */
    turns,
    /** What the next requests are answered with. */
    replies,
    /** Answers the oldest request that is held. */
    release: (reply: Answer) => held.shift()!(reply),
    close: () => server.close().closeAllConnections(),
  }
}
