import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { writeFileSync } from 'atomically'
import { applyEdits, modify, stripComments } from 'jsonc-parser'
import { z } from 'zod'
import { messageOf } from '../../shared/errors'
import {
  checkSettings,
  defaultSettings,
  MAX_LOG_TOTAL_MIB,
  OFF_VALUES,
  readSetting,
  settingNamed,
  type SettingKey,
  type Settings,
} from '../../shared/settings'
import { type Log, openLog } from '../diagnostics/log'
import { parseJson, readText, writeAtomically } from './files'

const VERSION = 1
const EMPTY_FILE = `{\n  "version": ${VERSION}\n}\n`

export interface LoadedSettings {
  settings: Settings
  problems: string[]
}

export const settingsPath = (dataDir: string): string => join(dataDir, 'settings.json')
const lastGoodPath = (dataDir: string): string => `${settingsPath(dataDir)}.last-good`

function parseSettings(text: string): { isNewer: boolean; raw: Record<string, unknown> } {
  const parsed = z.record(z.string(), z.unknown()).safeParse(parseJson(text) ?? {})
  if (!parsed.success) throw new Error('it must hold one object, in { }')
  const { version, ...raw } = parsed.data
  return { isNewer: typeof version === 'number' && version > VERSION, raw }
}

/** The values that the file had when any process last understood it, or `null` if none ever has. */
function readLastGood(dataDir: string, log: Log): Partial<Settings> | null {
  try {
    const text = readText(lastGoodPath(dataDir))
    return text ? checkSettings(parseSettings(text).raw).values : null
  } catch (error) {
    log.warn('The last good copy of the settings is damaged. The next good read replaces it.', error)
    return null
  }
}

function keepAsLastGood(dataDir: string, values: Partial<Settings>, log: Log): void {
  try {
    writeFileSync(lastGoodPath(dataDir), `${JSON.stringify({ version: VERSION, ...values })}\n`, {
      mode: 0o600,
    })
  } catch (error) {
    // Settings must load on a full or read-only disk too. The next load tries again.
    log.warn('No copy of the settings could be kept', error)
  }
}

/** The settings that a text which is not JSON seems to turn off, or names with a value that makes no sense. */
function turnedOffIn(text: string): Partial<Settings> {
  const off: Record<string, unknown> = {}
  for (const [, name = '', word] of stripComments(text).matchAll(/([\w-]+)(?=[^\w,]{0,20}([\w.]*))/g)) {
    const key = settingNamed(name)
    if (key && key in OFF_VALUES && !readSetting(key, word)) off[key] = OFF_VALUES[key]
  }
  return off
}

/** Someone who has told Tundra to end nothing under pressure does not get pauses without asking for them. */
function withDefaults(values: Partial<Settings>): Settings {
  const { memoryPressureKillEnabled } = { ...defaultSettings, ...values }
  return { ...defaultSettings, memoryPressurePauseEnabled: memoryPressureKillEnabled, ...values }
}

/**
 * A file that cannot be read never turns on what the user had turned off. Its last good values stay in force:
 * those kept on disk, else `fallback`, which is what this process last loaded.
 */
export function loadSettings(dataDir: string, fallback: Settings = defaultSettings): LoadedSettings {
  const log = openLog(dataDir)
  const lastGood = readLastGood(dataDir, log)
  let text = ''
  try {
    text = readText(settingsPath(dataDir)) ?? ''
    const { values, problems } = checkSettings(parseSettings(text).raw, lastGood ?? {})
    // While an editor saves, the file can be missing or empty for a moment. That must not cost the copy.
    if (text.trim() && JSON.stringify(values) !== JSON.stringify(lastGood))
      keepAsLastGood(dataDir, values, log)
    return { settings: withDefaults(values), problems }
  } catch (error) {
    const problem = `The file cannot be read: ${messageOf(error)}.`
    const known = lastGood ?? (isDeepStrictEqual(fallback, defaultSettings) ? null : fallback)
    if (known) return { settings: withDefaults({ ...known, ...turnedOffIn(text) }), problems: [problem] }
    // Nobody knows what the file asks for, so nothing is logged, ended or trimmed.
    return {
      settings: { ...defaultSettings, ...OFF_VALUES, outputLogTotalMiB: MAX_LOG_TOTAL_MIB },
      problems: [
        `${problem} Until it is mended, no output is logged and no session is put to sleep or ended.`,
      ],
    }
  }
}

/** Changes one key in place, keeping the user's comments. `undefined` removes it. */
export async function saveSetting(dataDir: string, key: SettingKey, value: unknown): Promise<void> {
  const path = settingsPath(dataDir)
  const text = readText(path) ?? EMPTY_FILE
  let name: string
  try {
    const { isNewer, raw } = parseSettings(text)
    if (isNewer) throw new Error('it was written by a newer release of Tundra')
    name = Object.keys(raw).findLast((written) => settingNamed(written) === key) ?? key
  } catch (error) {
    throw new Error(`${path} was left as it is: ${messageOf(error)}.`, { cause: error })
  }
  const edits = modify(text, [name], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } })
  await writeAtomically(path, applyEdits(text, edits))
}
