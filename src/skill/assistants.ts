// Where each coding assistant looks for skills, by its own documentation.

export interface Assistant {
  name: string;
  /** Its folder of skills in a project, and the one in the home folder. */
  project: string;
  user: string;
  /** Any of these, in the project or the home folder, shows that it is used. */
  signs: string[];
}

export const ASSISTANTS: readonly Assistant[] = [
  { name: 'claude-code', project: '.claude/skills', user: '.claude/skills', signs: ['.claude', 'CLAUDE.md'] },
  { name: 'codex', project: '.agents/skills', user: '.agents/skills', signs: ['.codex'] },
  { name: 'cursor', project: '.cursor/skills', user: '.cursor/skills', signs: ['.cursor'] },
  { name: 'vscode', project: '.github/skills', user: '.copilot/skills', signs: ['.vscode', '.copilot'] },
  {
    name: 'windsurf',
    project: '.windsurf/skills',
    user: '.codeium/windsurf/skills',
    signs: ['.windsurf', '.codeium/windsurf'],
  },
  { name: 'cline', project: '.cline/skills', user: '.cline/skills', signs: ['.cline', '.clinerules'] },
  { name: 'gemini', project: '.gemini/skills', user: '.gemini/skills', signs: ['.gemini', 'GEMINI.md'] },
  { name: 'zed', project: '.agents/skills', user: '.agents/skills', signs: ['.zed', '.config/zed'] },
  { name: 'qwen-code', project: '.qwen/skills', user: '.qwen/skills', signs: ['.qwen', 'QWEN.md'] },
  {
    name: 'opencode',
    project: '.opencode/skills',
    user: '.config/opencode/skills',
    signs: ['.opencode', 'opencode.json', '.config/opencode'],
  },
];
