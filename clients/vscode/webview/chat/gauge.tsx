import type { JSX } from 'preact';
import type { ContextUse } from '../../shared/protocol.ts';
import { tokens } from '../format.ts';

/** How full the model's context is. */
export function Gauge({ usedTokens, maxTokens }: ContextUse): JSX.Element {
  if (!maxTokens)
    return (
      <span
        class="gauge"
        title="Tokens in the context. The model's own size is unknown: set its contextTokens."
      >
        {tokens(usedTokens)} tokens
      </span>
    );
  const share = (100 * usedTokens) / maxTokens;
  const level = share > 100 ? 'over' : share > 80 ? 'high' : 'fine';
  const label = `Context: ${usedTokens.toLocaleString('en')} of ${maxTokens.toLocaleString('en')} tokens`;
  return (
    <span
      class={`gauge ${level}`}
      role="meter"
      aria-label={label}
      aria-valuenow={Math.round(share)}
      title={label}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle class="track" cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${Math.max(share, 3)} 100`} />
      </svg>
      {Math.round(share)}%
    </span>
  );
}
