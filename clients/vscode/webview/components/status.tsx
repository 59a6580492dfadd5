import type { JSX } from 'preact';
import { Icon } from './controls.tsx';

const STATUSES = {
  waiting: ['circle-large-outline', 'Waiting'],
  running: ['loading', 'Running'],
  done: ['pass', 'Done'],
  error: ['error', 'Failed'],
  cancelled: ['stop-circle', 'Stopped'],
  denied: ['circle-slash', 'Denied'],
  limit: ['debug-pause', 'At a limit'],
  skipped: ['debug-step-over', 'Skipped'],
} as const;

export type Status = keyof typeof STATUSES;

export function statusName(status: Status): string {
  return STATUSES[status][1];
}

export function StatusIcon({ status }: { status: Status }): JSX.Element {
  const [icon, name] = STATUSES[status];
  return (
    <span class={`status ${status}`} role="img" aria-label={name} title={name}>
      <Icon name={icon} />
    </span>
  );
}
