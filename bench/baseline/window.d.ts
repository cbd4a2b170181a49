interface Window {
  ptys: {
    open(id: number, cols: number, rows: number, onOutput: (data: string) => void): void
    input(id: number, keys: string): void
    acknowledge(id: number, length: number): void
  }
  screenOf(id: number): string
  showScene(scene: import('../subjects/scene').Scene): Promise<void>
}
