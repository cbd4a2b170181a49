// An MCP server with no tools that, like many, stays when its client goes.
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

appendFileSync(process.argv[2], `${process.pid}\n`)
setInterval(() => {}, 60_000)
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  const serverInfo = { name: 'idle', version: '1' }
  const greeting = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo }
  const result = { initialize: greeting, 'tools/list': { tools: [] }, ping: {} }[method]
  const reply = result ? { result } : { error: { code: -32601, message: 'Method not found' } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }))
}
