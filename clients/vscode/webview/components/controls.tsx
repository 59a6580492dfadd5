import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { perform, report } from '../bridge.ts';

export function Icon({ name, class: extra = '' }: { name: string; class?: string }): JSX.Element {
  return (
    <span class={`codicon codicon-${name} ${name === 'loading' ? 'spin' : ''} ${extra}`} aria-hidden="true" />
  );
}

interface IconButtonProps {
  icon: string;
  label: string;
  onClick: () => void;
  pressed?: boolean;
  disabled?: boolean;
  class?: string;
}

export function IconButton({
  icon,
  label,
  onClick,
  pressed,
  disabled,
  class: extra = '',
}: IconButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={`icon-button ${extra}`}
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

interface ButtonProps {
  onClick: () => void;
  primary?: boolean;
  icon?: string;
  title?: string;
  disabled?: boolean;
  children: ComponentChildren;
}

export function Button({ primary, icon, children, ...rest }: ButtonProps): JSX.Element {
  return (
    <button type="button" class={primary ? 'button primary' : 'button'} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  const confirm = (): void => {
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return (
    <IconButton
      icon={copied ? 'check' : 'copy'}
      label={label}
      onClick={() => void perform('copy', text).then(confirm, report)}
    />
  );
}

interface SelectProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly (readonly [value: Value, label: string])[];
  onChange: (value: Value) => void;
}

export function Select<Value extends string>({
  label,
  value,
  options,
  onChange,
}: SelectProps<Value>): JSX.Element {
  return (
    <select
      aria-label={label}
      title={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as Value)}
    >
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function SearchBox({
  label,
  value,
  onInput,
}: {
  label: string;
  value: string;
  onInput: (text: string) => void;
}): JSX.Element {
  return (
    <input
      type="search"
      class="grow"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
    />
  );
}

interface FoldProps {
  summary: ComponentChildren;
  /** Called only while open, so that what is folded costs nothing. */
  children: () => ComponentChildren;
  /** Holds until the user toggles it. */
  open?: boolean;
  class?: string;
}

export function Fold({ summary, children, open = false, class: extra = '' }: FoldProps): JSX.Element {
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? open;
  return (
    <div class={`fold ${extra}`}>
      <button type="button" class="fold-summary" aria-expanded={isOpen} onClick={() => setChosen(!isOpen)}>
        {summary}
        <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} class="chevron" />
      </button>
      {isOpen && <div class="fold-body">{children()}</div>}
    </div>
  );
}

export function Notice({
  level,
  children,
}: {
  level: 'info' | 'warning' | 'error';
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class={`notice ${level}`} role={level === 'error' ? 'alert' : undefined}>
      <Icon name={level} />
      <div class="grow">{children}</div>
    </div>
  );
}

export function Empty({
  icon,
  title,
  children,
}: {
  icon: string;
  title: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}
