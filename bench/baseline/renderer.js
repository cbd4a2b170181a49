import { Terminal } from '@xterm/xterm'

const fontFamily = '"JetBrains Mono Variable"'
const fontSize = 13

/** @type {Terminal[]} */
const terminals = []

window.screenOf = (id) => {
  const { rows, buffer } = /** @type {Terminal} */ (terminals[id])
  const rowAt = (/** @type {number} */ y) =>
    buffer.active.getLine(buffer.active.baseY + y)?.translateToString()
  return Array.from({ length: rows }, (_, y) => rowAt(y)).join('\n')
}

window.showScene = async ({ positions, cols, rows, camera }) => {
  // xterm measures its cells once, so the font has to be there first.
  await document.fonts.load(`${fontSize}px ${fontFamily}`)
  const canvas = addDiv(document.body, 'canvas')
  panByWheel(canvas, camera)

  for (const [id, { x, y }] of positions.entries()) {
    const node = addDiv(canvas, 'node')
    Object.assign(node.style, { left: `${x}px`, top: `${y}px` })
    const terminal = new Terminal({ cols, rows, fontFamily, fontSize, scrollback: 5000 })
    terminals.push(terminal)
    terminal.open(node)
    terminal.onData((keys) => window.ptys.input(id, keys))
    window.ptys.open(id, cols, rows, (data) => {
      terminal.write(data, () => window.ptys.acknowledge(id, data.length))
    })
  }
}

/**
 * @param {HTMLElement} canvas
 * @param {import('../subjects/scene').Camera} camera
 */
function panByWheel(canvas, { x, y, zoom }) {
  const place = () => (canvas.style.transform = `translate(${x}px, ${y}px) scale(${zoom})`)
  place()
  /** @param {WheelEvent} event */
  const pan = (event) => {
    if (event.target instanceof Element && event.target.closest('.node:focus-within')) return
    event.preventDefault()
    event.stopPropagation()
    x -= event.deltaX
    y -= event.deltaY
    place()
  }
  window.addEventListener('wheel', pan, { capture: true, passive: false })
}

/**
 * @param {HTMLElement} parent
 * @param {string} className
 */
function addDiv(parent, className) {
  return parent.appendChild(Object.assign(document.createElement('div'), { className }))
}
