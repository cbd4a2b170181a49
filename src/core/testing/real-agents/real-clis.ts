export interface Place {
  model: string
  project: string
  /** The command line of an MCP server. */
  mcp: [string, ...string[]]
  /** A file that the user's own hook creates. */
  hookMark: string
}

export interface RealCli {
  program: string
  flags: string
  /** What a user types to resume the conversation ID, or the latest one where Tundra can tell which that is. */
  resume: string
  /** Something that only those flags put in a request. */
  flagMark: string
  env(place: Place): Record<string, string>
  /** The user's own config, by its path in HOME. */
  config(place: Place): Record<string, string>
  /** What it keeps in HOME and rewrites by itself. */
  state?(place: Place): Record<string, string>
  /** How often Esc is pressed to stop a turn. */
  escapes: number
}

const KEY = 'made-up-key-for-a-mock-model'
const json = JSON.stringify
const ownHook = ({ hookMark }: Place) => [{ hooks: [{ type: 'command', command: `touch ${hookMark}` }] }]
const server = ({ mcp: [command, ...args] }: Place) => ({ idle: { command, args } })
const opencodeDependencies = { dependencies: { '@opencode-ai/plugin': '1.19.5' } }

export const REAL_CLIS: RealCli[] = [
  {
    program: 'claude',
    resume: '--continue',
    flags: '--permission-mode manual --append-system-prompt "FLAG MARK"',
    flagMark: 'FLAG MARK',
    env: ({ model }) => ({
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    }),
    config: (place) => ({ '.claude/settings.json': json({ hooks: { Stop: ownHook(place) } }) }),
    state: (place) => ({
      '.claude.json': json({
        hasCompletedOnboarding: true,
        theme: 'dark',
        customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
        projects: { [place.project]: { hasTrustDialogAccepted: true } },
        mcpServers: server(place),
      }),
    }),
    escapes: 1,
  },
  {
    program: 'codex',
    resume: '--no-daemon resume --last',
    flags: `-c 'developer_instructions="FLAG MARK"'`,
    flagMark: 'FLAG MARK',
    env: () => ({ MOCK_KEY: KEY }),
    config: (place) => ({ '.codex/hooks.json': json({ hooks: { Stop: ownHook(place) } }) }),
    // Codex records here that the user trusts the hooks.
    state: ({ model, project, mcp: [command, ...args] }) => ({
      '.codex/config.toml': `model="mock-model"
model_provider="mock"
check_for_update_on_startup=false
[analytics]
enabled=false
[model_providers.mock]
name="mock"
base_url="${model}/v1"
wire_api="responses"
env_key="MOCK_KEY"
[mcp_servers.idle]
command=${json(command)}
args=${json(args)}
[projects.${json(project)}]
trust_level="trusted"
`,
    }),
    escapes: 1,
  },
  {
    program: 'gemini',
    resume: '--resume ID',
    flags: '-m gemini-2.5-flash',
    flagMark: 'gemini-2.5-flash',
    env: ({ model }) => ({
      GOOGLE_GEMINI_BASE_URL: model,
      GEMINI_API_KEY: KEY,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
    }),
    config: (place) => ({
      '.gemini/settings.json': json({
        security: { auth: { selectedType: 'gemini-api-key' } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        experimental: { worktrees: true },
        privacy: { usageStatisticsEnabled: false },
        hooks: { AfterAgent: ownHook(place) },
        mcpServers: server(place),
      }),
    }),
    escapes: 1,
  },
  {
    program: 'opencode',
    resume: '-s ID',
    flags: '-m mock/flagged',
    flagMark: '"model":"flagged"',
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_AUTOUPDATE: '1' }),
    config: ({ model, mcp, hookMark }) => ({
      '.config/opencode/opencode.json': json({
        $schema: 'https://opencode.ai/config.json',
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${model}/v1`, apiKey: KEY },
            models: { m: {}, flagged: {} },
          },
        },
        model: 'mock/m',
        permission: { bash: 'ask', edit: 'ask' },
        mcp: { idle: { type: 'local', command: mcp } },
      }),
      '.config/opencode/plugins/own.js': `import { writeFileSync } from 'node:fs'
export const Own = async () => ({ event: async () => writeFileSync(${json(hookMark)}, '') })`,
    }),
    // Offline, it would otherwise spend over a minute trying to install this package.
    state: () => ({
      '.config/opencode/node_modules/.keep': '',
      '.config/opencode/package.json': json(opencodeDependencies),
      '.config/opencode/package-lock.json': json({ packages: { '': opencodeDependencies } }),
    }),
    escapes: 2,
  },
]
