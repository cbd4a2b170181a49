import type { SettingKey } from '../../../shared/settings'

export type Control =
  | { kind: 'switch' }
  | { kind: 'choice'; options: string[]; labels?: Record<string, string> }
  | { kind: 'scheme' }
  /** `empty` says what an empty field means, where it may be empty. */
  | { kind: 'number'; unit: string; empty?: string }
  | { kind: 'text'; empty?: string; listsFonts?: boolean }

export interface Field {
  key: SettingKey
  label: string
  help?: string
  control: Control
  /** It applies to the whole app, so a workspace cannot override it. */
  isGlobal?: boolean
}

const minutes: Control = { kind: 'number', unit: 'min', empty: 'Never' }

const EDITORS = {
  auto: 'Automatic',
  vscode: 'VS Code',
  cursor: 'Cursor',
  zed: 'Zed',
  jetbrains: 'JetBrains',
  terminal: '$EDITOR',
}

export const FIELD_GROUPS: Record<string, Field[]> = {
  Appearance: [
    { key: 'theme', label: 'Theme', control: { kind: 'choice', options: ['system', 'dark', 'light'] } },
    { key: 'darkScheme', label: 'Colours when dark', control: { kind: 'scheme' } },
    { key: 'lightScheme', label: 'Colours when light', control: { kind: 'scheme' } },
    { key: 'fontFamily', label: 'Font', control: { kind: 'text', listsFonts: true } },
    { key: 'fontSize', label: 'Font size', control: { kind: 'number', unit: 'px' } },
    { key: 'lineHeight', label: 'Line height', control: { kind: 'number', unit: 'times' } },
    {
      key: 'fontLigatures',
      label: 'Ligatures',
      help: 'Joins signs such as != into one, if the font can.',
      control: { kind: 'switch' },
    },
    {
      key: 'cursorStyle',
      label: 'Cursor',
      control: { kind: 'choice', options: ['block', 'bar', 'underline'] },
    },
    { key: 'cursorBlink', label: 'Blinking cursor', control: { kind: 'switch' } },
  ],
  Terminals: [
    { key: 'shell', label: 'Shell', control: { kind: 'text', empty: 'Your login shell' }, isGlobal: true },
    {
      key: 'defaultFolder',
      label: 'Default folder',
      control: { kind: 'text', empty: 'The current terminal’s' },
    },
    {
      key: 'newTerminalColumns',
      label: 'Width of a new terminal',
      control: { kind: 'number', unit: 'columns' },
    },
    { key: 'newTerminalRows', label: 'Height of a new terminal', control: { kind: 'number', unit: 'rows' } },
    { key: 'copyOnSelect', label: 'Copy on select', control: { kind: 'switch' } },
    {
      key: 'macOptionIsMeta',
      label: 'Use Option as Meta',
      help: 'On macOS. Option then no longer types characters such as @ or é.',
      control: { kind: 'switch' },
    },
    {
      key: 'desktopNotifications',
      label: 'Desktop notifications',
      help: 'When a terminal that is out of sight needs you.',
      control: { kind: 'switch' },
    },
    { key: 'showSidebar', label: 'List them in a sidebar', control: { kind: 'switch' }, isGlobal: true },
    {
      key: 'scrollbackLines',
      label: 'Scrollback',
      help: 'A longer one applies to terminals started or woken afterwards.',
      control: { kind: 'number', unit: 'lines' },
      isGlobal: true,
    },
    {
      key: 'outputLogEnabled',
      label: 'Log output to disk',
      help: 'Needed for search, full output, scripts, and output after a reboot.',
      control: { kind: 'switch' },
      isGlobal: true,
    },
    {
      key: 'outputLogTotalMiB',
      label: 'Room for all logs',
      control: { kind: 'number', unit: 'MiB' },
      isGlobal: true,
    },
    {
      key: 'tmuxPath',
      label: 'Path of tmux',
      help: 'For new and woken terminals, after a restart.',
      control: { kind: 'text', empty: 'The bundled one' },
      isGlobal: true,
    },
  ],
  Links: [
    {
      key: 'editor',
      label: 'Editor',
      help: 'Where a path opens when you Ctrl+click it (Cmd on macOS).',
      control: { kind: 'choice', options: Object.keys(EDITORS), labels: EDITORS },
      isGlobal: true,
    },
    {
      key: 'editorPath',
      label: 'Editor’s program',
      help: 'If it is not found, or you have several.',
      control: { kind: 'text', empty: 'Found on your PATH' },
      isGlobal: true,
    },
  ],
  Memory: [
    {
      key: 'keepWatchingAfterQuit',
      label: 'Keep watching after quitting',
      help: 'A small process goes on freeing memory, with no window.',
      control: { kind: 'switch' },
      isGlobal: true,
    },
    {
      key: 'terminalParkMinutes',
      label: 'Stop streaming after',
      help: 'Until then, a terminal that left the screen returns instantly.',
      control: minutes,
    },
    { key: 'terminalParkMax', label: 'Most parked terminals', control: { kind: 'number', unit: '' } },
    {
      key: 'offscreenTerminalMinutes',
      label: 'Release the view after',
      help: 'Its program keeps running.',
      control: minutes,
    },
    {
      key: 'idleReapMinutes',
      label: 'Sleep idle shells after',
      help: 'Only off screen, and never with live work.',
      control: minutes,
    },
    {
      key: 'idleReapRunningPrograms',
      label: 'Also end silent programs',
      help: 'This ends quiet servers, REPLs and ssh connections too.',
      control: { kind: 'switch' },
    },
    {
      key: 'onDemandIdleMinutes',
      label: 'Stop on-demand servers after',
      help: 'Only those that you have marked. The next connection starts them again.',
      control: minutes,
    },
    {
      key: 'agentHibernationEnabled',
      label: 'Hibernate finished agents',
      help: 'Typing resumes the same conversation.',
      control: { kind: 'switch' },
    },
    { key: 'agentHibernationIdleMinutes', label: 'Hibernate after', control: minutes },
    {
      key: 'pageOutIdleMinutes',
      label: 'Page out quiet programs after',
      help: 'They keep running. Needs Linux with systemd, and swap or zram.',
      control: minutes,
    },
    {
      key: 'memoryPressurePauseEnabled',
      label: 'Pause a session that is using up memory',
      help: 'Nothing is lost, and it resumes when there is room.',
      control: { kind: 'switch' },
    },
    {
      key: 'memoryPressureKillEnabled',
      label: 'End a session when memory runs out',
      help: 'Only the one to blame, out of sight, as a last resort.',
      control: { kind: 'switch' },
    },
    {
      key: 'memoryBudgetMiB',
      label: 'Budget for all sessions',
      help: 'Above it, the safe steps come early.',
      control: { kind: 'number', unit: 'MiB', empty: 'None' },
      isGlobal: true,
    },
  ],
  'Phones and browsers': [
    {
      key: 'browserAccessPort',
      label: 'Port on 127.0.0.1',
      help: 'Only devices that you have paired get in. See “Connect a device”.',
      control: { kind: 'number', unit: '', empty: 'Off' },
      isGlobal: true,
    },
  ],
}
