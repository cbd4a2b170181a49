import type { ReactNode } from 'react'
import { useMemory } from '../../memory/memory-store'
import { useSessions } from '../../sessions/session-store'
import { useFont } from '../../terminal/metrics'
import { useTheme } from '../../ui/theme'
import { useLayout } from '../../workspace/layout-store'
import { useCamera } from '../camera-store'
import { useDetail } from '../detail'
import { useView } from '../view-store'
import { drawMap } from './draw-map'
import { usePreviews } from './previews'
import { Sprites } from './sprites'
import { type Drawing, useDrawing } from './use-drawing'

const sprites = new Sprites()
const lookSources: Drawing['sources'] = [
  useLayout,
  useSessions,
  useDetail,
  useView,
  usePreviews,
  useMemory,
  useTheme,
  useFont,
]
for (const source of lookSources) source.subscribe(sprites.invalidate)

const drawing: Drawing = {
  size: () => useCamera.getState().viewport,
  sources: [useCamera, ...lookSources],
  draw(context) {
    drawMap(context, sprites)
    return sprites.isBehind
  },
}

export function MapLayer(): ReactNode {
  return <canvas ref={useDrawing(drawing)} className="map" aria-hidden />
}
