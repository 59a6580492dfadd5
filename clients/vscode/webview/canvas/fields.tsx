import type { ComponentChildren, JSX } from 'preact';
import type { RunnerName } from '../../shared/protocol.ts';

export const RUNNERS: Record<RunnerName, string> = {
  builtin: 'llma',
  gemini: 'Gemini CLI',
  claude: 'Claude Code',
  codex: 'Codex',
  antigravity: 'Antigravity',
  opencode: 'OpenCode',
};

export function Field({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <label class="field">
      <span class="muted small">{label}</span>
      {children}
    </label>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="part" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}
