import { spawnSync } from 'node:child_process'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect } from 'vitest'
import { defaultSettings } from '../../shared/settings'
import { CLI, test } from '../testing/fixtures'
import { loadSettings, saveSetting, settingsPath } from './settings-file'

test('a file as people save it reads like a clean one, and keeps its comments', async ({
  sandbox: { dataDir },
}) => {
  writeFileSync(
    settingsPath(dataDir),
    '\ufeff{\r\n  // half a minute\r\n  "idleReapMinutes": 0.5, /* off */ "terminalParkMinutes": null,\r\n}\r\n',
  )
  const expected = { ...defaultSettings, idleReapMinutes: 0.5, terminalParkMinutes: null }
  expect(loadSettings(dataDir)).toEqual({ settings: expected, problems: [] })

  await saveSetting(dataDir, 'theme', 'dark')
  expect(loadSettings(dataDir)).toEqual({ settings: { ...expected, theme: 'dark' }, problems: [] })
  expect(readFileSync(settingsPath(dataDir), 'utf8')).toContain('// half a minute')
})

test.for<[object, object]>([
  [
    { theme: ' Dark', cursorStyle: 'BAR' },
    { theme: 'dark', cursorStyle: 'bar' },
  ],
  [
    { fontSize: '14', idleReapMinutes: '7.5 min' },
    { fontSize: 14, idleReapMinutes: 7.5 },
  ],
  [
    { fontSize: '14px', memoryBudgetMiB: '512 MiB' },
    { fontSize: 14, memoryBudgetMiB: 512 },
  ],
  [
    { outputLogEnabled: 'no', cursorBlink: 'True' },
    { outputLogEnabled: false, cursorBlink: true },
  ],
  [
    { outputLogEnabled: 0, cursorBlink: 1 },
    { outputLogEnabled: false, cursorBlink: true },
  ],
  [
    { idleReapMinutes: 'never', terminalParkMinutes: false },
    { idleReapMinutes: null, terminalParkMinutes: null },
  ],
  [
    { output_log_enabled: false, FontSize: 9, shell: '' },
    { outputLogEnabled: false, fontSize: 9 },
  ],
  [
    { fontFamily: 'No', defaultFolder: '14' },
    { fontFamily: 'No', defaultFolder: '14' },
  ],
])('%j applies as it was meant', ([written, meant], { sandbox }) => {
  sandbox.writeSettings(written)
  expect(loadSettings(sandbox.dataDir)).toEqual({ settings: { ...defaultSettings, ...meant }, problems: [] })
})

test('a key that is spelled another way is changed in place', async ({ sandbox }) => {
  sandbox.writeSettings({ font_size: 9 })
  await saveSetting(sandbox.dataDir, 'fontSize', undefined)
  expect(loadSettings(sandbox.dataDir).settings).toEqual(defaultSettings)
})

test.for([0, -1, 'soon', '2 hours', '1,500', '10px', 1e12, true])(
  'a timer of %j is reported by name, and stays off',
  (value, { sandbox }) => {
    sandbox.writeSettings({ idleReapMinutes: value, scrollbackLines: 100 })
    const { settings, problems } = loadSettings(sandbox.dataDir)
    expect(settings).toEqual({ ...defaultSettings, idleReapMinutes: null, scrollbackLines: 100 })
    expect(problems).toEqual([expect.stringMatching(/^"idleReapMinutes" cannot be .* Using null\.$/)])
  },
)

test('a wrong value keeps the last good one, but a wrong switch is off', ({ sandbox }) => {
  sandbox.writeSettings({ fontSize: 20, idleReapMinutes: 90, outputLogEnabled: true })
  loadSettings(sandbox.dataDir)
  sandbox.writeSettings({ fontSize: 200, idleReapMinutes: 'soon', outputLogEnabled: 'nope' })
  const expected = { ...defaultSettings, fontSize: 20, idleReapMinutes: 90, outputLogEnabled: false }
  expect(loadSettings(sandbox.dataDir).settings).toEqual(expected)
  expect(loadSettings(sandbox.dataDir).settings).toEqual(expected)
})

test('a misspelt key is named', ({ sandbox }) => {
  sandbox.writeSettings({ idleReapMinute: 1 })
  expect(loadSettings(sandbox.dataDir).problems).toEqual(['"idleReapMinute" is not a setting.'])
})

test('a broken file leaves the last settings in force, and names the line', ({ sandbox: { dataDir } }) => {
  writeFileSync(settingsPath(dataDir), '{\n"idleReapMinutes": null\n"theme": "dark"\n}')
  const last = { ...defaultSettings, idleReapMinutes: null }
  expect(loadSettings(dataDir, last)).toEqual({
    settings: last,
    problems: ['The file cannot be read: comma expected on line 3.'],
  })
})

test('pausing is off for someone who turned ending off, until they turn it on', ({ sandbox }) => {
  const pauses = (settings: object) => {
    sandbox.writeSettings(settings)
    return loadSettings(sandbox.dataDir).settings.memoryPressurePauseEnabled
  }
  const endsNothing = { memoryPressureKillEnabled: false }
  expect([{}, endsNothing, { ...endsNothing, memoryPressurePauseEnabled: true }].map(pauses)).toEqual([
    true,
    false,
    true,
  ])
})

const TURNED_OFF = { outputLogEnabled: false, idleReapMinutes: null, memoryPressureKillEnabled: false }

test('a new process keeps the last good values of a file that is broken or cannot be opened', ({
  sandbox,
}) => {
  const path = settingsPath(sandbox.dataDir)
  sandbox.writeSettings({ ...TURNED_OFF, fontSize: 20 })
  const { settings } = loadSettings(sandbox.dataDir)
  writeFileSync(path, '{ "outputLogEnabled": true "fontSize": 14 }')
  expect(loadSettings(sandbox.dataDir).settings).toEqual(settings)
  rmSync(path)
  mkdirSync(path)
  expect(loadSettings(sandbox.dataDir)).toEqual({ settings, problems: [expect.stringContaining('EISDIR')] })
})

test.for([
  '{ "outputLogEnabled": false "fontSize": 14 }',
  "{ 'outputLogEnabled': False }",
  '{ outputLogEnabled = off }',
])('%s turns the log off, although the last good file had it on', (text, { sandbox }) => {
  sandbox.writeSettings({ fontSize: 20 })
  loadSettings(sandbox.dataDir)
  writeFileSync(settingsPath(sandbox.dataDir), `// "idleReapMinutes": null\n${text}`)
  expect(loadSettings(sandbox.dataDir).settings).toEqual({
    ...defaultSettings,
    fontSize: 20,
    outputLogEnabled: false,
  })
})

test('wherever a file that was never read is cut short, nothing is turned on', ({ sandbox: { dataDir } }) => {
  const text = JSON.stringify({ theme: 'dark', ...TURNED_OFF })
  fc.assert(
    fc.property(fc.integer({ min: 1, max: text.length - 1 }), (length) => {
      writeFileSync(settingsPath(dataDir), text.slice(0, length))
      expect(loadSettings(dataDir)).toMatchObject({ settings: TURNED_OFF, problems: [expect.any(String)] })
    }),
  )
})

test('the CLI names the missing comma of a first file, and logs nothing', async ({ sandbox }) => {
  writeFileSync(settingsPath(sandbox.dataDir), '{ "outputLogEnabled": false "fontSize": 14 }')
  const tundra = (...args: string[]) =>
    spawnSync(CLI[0]!, [...CLI.slice(1), ...args], { env: sandbox.env, encoding: 'utf8' })
  const started = tundra('run', '--name', 'secret', '--', 'sh', '-c', 'echo hidden-$((6 * 7)); cat')
  expect(started).toMatchObject({ status: 0, stderr: expect.stringContaining('comma expected on line 1') })
  await expect.poll(() => tundra('read', 'secret').stdout).toContain('hidden-42')
  expect(spawnSync('grep', ['-rl', 'hidden-42', sandbox.dataDir], { encoding: 'utf8' }).stdout).toBe('')
  expect(tundra('doctor').stdout).toMatch(/FAILED +settings .*comma expected on line 1/)
})

test.for(['{ "theme": ', '{ "version": 2 }', '[]'])(
  '%s is never overwritten',
  async (text, { sandbox: { dataDir } }) => {
    writeFileSync(settingsPath(dataDir), text)
    await expect(saveSetting(dataDir, 'theme', 'dark')).rejects.toThrow('was left as it is')
    expect(readFileSync(settingsPath(dataDir), 'utf8')).toBe(text)
  },
)
