import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { parseTarget } from '../../../shared/ssh-target'
import { test } from '../../testing/fixtures'
import { kindOf } from './askpass'
import { explainFailure } from './ssh-command'
import { printing, quote, throughLoginShell } from './quoting'
import { parseStats } from './remote-files'

const shellish = fc.stringMatching(/^[ab1@:.[\] \n\\'"$`;%!=é-]{0,12}$/)

test('a target is a name with an optional user and port', () => {
  expect(['box', 'me@corp.example@box:2222', '[::1]:22'].map(parseTarget)).toEqual([
    { destination: 'box', port: null },
    { destination: 'me@corp.example@box', port: 2222 },
    { destination: '::1', port: 22 },
  ])
  const wrong = ['', '-oProxyCommand=id', 'me@-x', '-l@box', 'a b', 'box\n', '$(id)', 'box:0', 'box:65536']
  expect(wrong.filter(parseTarget)).toEqual([])
})

test('no accepted target holds an option or anything that a shell reads', () => {
  const isSafe = (text: string) => !/^-|[^\w@.:+%-]/.test(parseTarget(text)?.destination ?? '')
  fc.assert(fc.property(shellish, isSafe), { numRuns: 5000 })
})

test.for(['sh', 'bash', 'zsh', 'fish'])('any text reaches sh unchanged through %s', (shell, { sandbox }) => {
  const texts = fc.sample(shellish, 200)
  const script = texts.map((text) => `printf %s ${quote(text)}; ${printing(`${text}\0`)}`).join('\n')
  const output = execFileSync(shell, ['-c', throughLoginShell(script)], {
    env: sandbox.env,
    encoding: 'utf8',
  })
  expect(output).toBe(texts.map((text) => `${text}${text}\0`).join(''))
})

test("macOS's stat is read, and its times are put on our clock", () => {
  expect(
    parseStats(['/a', '/a b', '/c'], '81A4 12 1700000060 /a b\n41ED 64 1700000060 /c\n', 60_000),
  ).toEqual([
    null,
    { kind: 'file', size: 12, modifiedAt: 1_700_000_000_000 },
    { kind: 'directory', size: 64, modifiedAt: 1_700_000_000_000 },
  ])
})

test('only a failure that can pass by itself is tried again', () => {
  const explain = (stderr: string, code = 255) => explainFailure('box', { code, stderr, couldAsk: true })
  const saying = (text: string, needsUser: boolean) => ({ needsUser, message: expect.stringContaining(text) })
  expect([
    explain('ssh: Could not resolve hostname box: Name or service not known\r\n'),
    explain('ssh: connect to host box port 22: Connection refused\r\n'),
    explain('me@box: Permission denied (publickey,password).\r\n'),
    explain('This account is currently not available.\n', 1),
  ]).toMatchObject([
    saying('No host named box was found. Check the spelling', false),
    saying('Connection refused', false),
    saying('Check the user name and password', true),
    saying('must be able to run /bin/sh', true),
  ])
})

test("a server's own prompt is never shown as a host key's", () => {
  const question = 'The authenticity of host x cannot be established. Continue (yes/no)?'
  const prompts = [question, `(me@box) ${question}`, "me@box's password: "]
  expect(prompts.map((prompt) => kindOf(prompt, ''))).toEqual(['host-key', 'secret', 'secret'])
})

test('the hosts of an SSH config are its plain names, with those that it includes', async ({
  sandbox,
  installation,
}) => {
  expect(await installation.configuredHosts()).toEqual([])
  const dir = join(sandbox.home, '.ssh')
  mkdirSync(join(dir, 'more'), { recursive: true })
  const lines = [
    'Host one "two" *.corp !no -oX # note',
    '  HostName not-this',
    `Include more/*.conf ~/extra ${sandbox.root}/[0-9]-site missing/*`,
    'host=last one',
  ]
  writeFileSync(join(dir, 'config'), lines.join('\r\n'))
  writeFileSync(join(dir, 'more/a.conf'), 'Host included\nInclude config')
  writeFileSync(join(dir, 'more/a.conf.old'), 'Host old')
  writeFileSync(join(sandbox.root, '1-site'), 'Host site')
  writeFileSync(join(sandbox.home, 'extra'), '# Host commented\nHost extra')
  expect(await installation.configuredHosts()).toEqual(['one', 'two', 'included', 'extra', 'site', 'last'])
})
