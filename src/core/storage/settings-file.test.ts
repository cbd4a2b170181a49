import { readFileSync, writeFileSync } from 'node:fs'
import { expect } from 'vitest'
import { defaultSettings } from '../../shared/settings'
import { test } from '../testing/fixtures'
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

test.for([0, -1, '10', 1e12, true])(
  'a timer of %j is reported by name and falls back',
  (value, { sandbox }) => {
    sandbox.writeSettings({ idleReapMinutes: value, scrollbackLines: 100 })
    const { settings, problems } = loadSettings(sandbox.dataDir)
    expect(settings).toEqual({ ...defaultSettings, scrollbackLines: 100 })
    expect(problems).toEqual([expect.stringMatching(/^"idleReapMinutes" cannot be .* Using 30\.$/)])
  },
)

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

test.for(['{ "theme": ', '{ "version": 2 }', '[]'])(
  '%s is never overwritten',
  async (text, { sandbox: { dataDir } }) => {
    writeFileSync(settingsPath(dataDir), text)
    await expect(saveSetting(dataDir, 'theme', 'dark')).rejects.toThrow('was left as it is')
    expect(readFileSync(settingsPath(dataDir), 'utf8')).toBe(text)
  },
)
