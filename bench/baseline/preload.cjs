const { contextBridge, ipcRenderer } = require('electron')

/** @type {Window['ptys']} */
const ptys = {
  open(id, cols, rows, onOutput) {
    ipcRenderer.on(`output:${id}`, (_event, data) => onOutput(data))
    ipcRenderer.send('open', id, cols, rows)
  },
  input: (id, keys) => ipcRenderer.send('input', id, keys),
  acknowledge: (id, length) => ipcRenderer.send('acknowledge', id, length),
}

contextBridge.exposeInMainWorld('ptys', ptys)
