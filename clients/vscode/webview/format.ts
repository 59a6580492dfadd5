import type { Usage } from '../shared/protocol.ts';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export function tokens(count: number): string {
  return compact.format(count).replace('K', 'k');
}

export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.0001) return '<$0.0001';
  return `$${usd.toFixed(usd === 0 || usd >= 1 ? 2 : 4)}`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return ms < 59_500
    ? `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`
    : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function usageLine({ inputTokens, outputTokens, costUsd, estimated }: Usage): string {
  const line = `${estimated ? '≈ ' : ''}${tokens(inputTokens)} in · ${tokens(outputTokens)} out`;
  return costUsd === undefined ? line : `${line} · ${costUsd === 0 ? 'free' : dollars(costUsd)}`;
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).at(-1) ?? path;
}

export function dayName(time: number): string {
  const [day, now] = [new Date(time), new Date()];
  if (day.toDateString() === now.toDateString()) return 'Today';
  const yesterday = new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1);
  if (day.toDateString() === yesterday.toDateString()) return 'Yesterday';
  const year = day.getFullYear() === now.getFullYear() ? undefined : 'numeric';
  return day.toLocaleDateString(undefined, { day: 'numeric', month: 'long', year });
}

export function clock(time: number): string {
  return new Date(time).toLocaleTimeString(undefined, { hour: 'numeric', minute: '2-digit' });
}

export function times(count: number): string {
  return ['Once', 'Twice'][count - 1] ?? `${count} times`;
}
