import { defineConfig, type EnvironmentOptions } from 'vite'

// One bundle starts several times faster than the same modules loaded from node_modules.
const bundle = (input: string, outDir: string, output = {}): EnvironmentOptions => ({
  consumer: 'server',
  resolve: { noExternal: true, external: ['node-pty', 'electron'] },
  build: {
    ssr: true,
    outDir,
    target: 'node20',
    minify: true,
    license: { fileName: 'LICENSES.md' },
    rolldownOptions: { input: { index: input }, output },
  },
})

export default defineConfig({
  environments: {
    cli: bundle('src/cli/index.ts', 'out/cli'),
    // In one file, since the app's folder may be gone by the time that the watcher needs a part.
    watcher: bundle('src/main/watcher/watcher.ts', 'out/cli/watcher', { codeSplitting: false }),
  },
  builder: {
    async buildApp(builder) {
      // In this order, because the first empties the folder of both.
      for (const name of ['cli', 'watcher']) await builder.build(builder.environments[name]!)
    },
  },
})
