import type { ReactNode } from 'react'
import { Canvas } from '../canvas/Canvas'
import { CanvasControls } from '../canvas/CanvasControls'
import { NoticeStack } from '../ui/NoticeStack'
import { Overlays } from '../ui/overlays'
import { TopBar } from './TopBar'

export function App({ isFirstRun }: { isFirstRun: boolean }): ReactNode {
  return (
    <>
      <TopBar />
      <Canvas />
      <CanvasControls isFirstRun={isFirstRun} />
      <NoticeStack />
      <Overlays />
    </>
  )
}
