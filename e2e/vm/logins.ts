// What logging out does to sessions. This file runs as root, only to log the user in and out.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { cgroupOf, isAlive, parentOf, run, type Session, until } from './machine'

const LOGIN =
  'systemd-run --quiet --wait --pipe --uid=tester -p PAMName=login --working-directory=/home/tester'
/** Each call is a login of its own, as over SSH. */
const logIn = (...argv: string[]): string =>
  run(...LOGIN.split(' '), '-E', 'TUNDRA_HOME=/home/tester/logins', ...argv)
const userSystemd = (): string => run('systemctl', 'show', '--value', '-p', 'ActiveState', 'user@1000')

void test('a session outlives the only login of a user who does not linger', async () => {
  const { pid } = JSON.parse(logIn('tundra', 'run', '--json', '--wait', '0', '--', 'cat')) as Session
  const state = (): string => run('loginctl', 'show-user', '--value', '-p', 'State', 'tester')
  await until('the login has ended', () => state() === 'closing')

  assert.match(cgroupOf(pid), /tundra-session-/)
  assert.match(cgroupOf(parentOf(parentOf(pid))), /\/session-\w+\.scope$/)
  logIn('true')
  assert.deepEqual([userSystemd(), isAlive(pid)], ['active', true])
  logIn('tundra', 'kill', '--all')
  await until("the user's systemd has stopped", () => userSystemd() === 'inactive')
})

void test("when the user's systemd stops, as at a shutdown, a terminal is left asleep", async () => {
  run('loginctl', 'enable-linger', 'tester')
  const { id, pid } = JSON.parse(logIn('tundra', 'run', '--json', '--wait', '20000')) as Session
  assert.match(cgroupOf(parentOf(parentOf(pid))), /tundra-daemon-/)

  run('timeout', '60', 'systemctl', 'stop', 'user@1000')
  run('loginctl', 'disable-linger', 'tester')
  assert.equal(isAlive(pid), false)
  const sessions = JSON.parse(logIn('tundra', 'ls', '--json', '--all')) as Session[]
  assert.equal(sessions.find((session) => session.id === id)?.state, 'asleep')
})
