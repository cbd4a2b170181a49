// The obvious design, for Tundra to be measured against: one node-pty and one live xterm per terminal.
import { join } from 'node:path'
import { app, BrowserWindow, ipcMain } from 'electron'
import { spawn } from 'node-pty'

// Flow control with VS Code's limits: the program is paused while xterm is this many characters behind.
const pauseAbove = 100_000
const resumeBelow = 5_000

/** @type {Map<number, { pty: import('node-pty').IPty, unacknowledged: number }>} */
const terminals = new Map()

ipcMain.on('open', ({ sender }, id, cols, rows) => {
  const options = { name: 'xterm-256color', cols, rows, cwd: process.env.HOME }
  const terminal = { pty: spawn(process.env.SHELL ?? '/bin/sh', ['-l'], options), unacknowledged: 0 }
  terminals.set(id, terminal)
  terminal.pty.onData((data) => {
    terminal.unacknowledged += data.length
    if (terminal.unacknowledged > pauseAbove) terminal.pty.pause()
    if (!sender.isDestroyed()) sender.send(`output:${id}`, data)
  })
})

ipcMain.on('input', (_event, id, keys) => terminals.get(id)?.pty.write(keys))

ipcMain.on('acknowledge', (_event, id, length) => {
  const terminal = terminals.get(id)
  if (!terminal) return
  terminal.unacknowledged -= length
  if (terminal.unacknowledged < resumeBelow) terminal.pty.resume()
})

app.on('before-quit', () => {
  for (const { pty } of terminals.values()) pty.kill()
})

app.on('ready', () => {
  const window = new BrowserWindow({
    width: 1400,
    height: 860,
    webPreferences: { preload: join(import.meta.dirname, 'preload.cjs') },
  })
  window.removeMenu()
  void window.loadFile(join(import.meta.dirname, 'index.html'))
})
