import { isAbsolute, join } from 'node:path';
import type { Environment } from '../../config/environment.ts';
import type { Settings } from '../../core/settings/index.ts';
import type { CliRunnerName } from '../../core/workflow.ts';
import { isExecutable, which } from '../../process/which.ts';
import { antigravity } from './antigravity.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';
import type { CliRunner } from './runner.ts';

export const RUNNERS: Record<CliRunnerName, CliRunner> = { gemini, claude, codex, antigravity, opencode };

/** A relative path is never followed: a repository could supply the program. */
export function locate(
  name: CliRunnerName,
  settings: Settings,
  { home, variables }: Environment,
): string | undefined {
  const configured = settings.workflow.cliPaths[name]?.trim() || RUNNERS[name].program;
  const path = /^~[/\\]/.test(configured) ? join(home, configured.slice(2)) : configured;
  if (isAbsolute(path)) return isExecutable(path) ? path : undefined;
  return /[/\\]/.test(path) ? undefined : which(path, variables);
}

export function notInstalled(name: CliRunnerName, settings: Settings): string {
  const { title, program, install } = RUNNERS[name];
  const configured = settings.workflow.cliPaths[name];
  return configured
    ? `${title} is not at ${configured}; correct workflow.cliPaths.${name}.`
    : `${title} ("${program}") is not on PATH; install it (${install}), or set workflow.cliPaths.${name}.`;
}
