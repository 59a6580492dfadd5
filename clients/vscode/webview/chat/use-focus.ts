// Keeps the keyboard's focus somewhere useful in the sidebar.
import { useEffect } from 'preact/hooks';

/** The field of the page in view; a page with none starts at its own button. */
const STARTS = [
  'main:not([hidden]) :is(.input-box textarea, [type="search"])',
  '.top-bar [aria-pressed="true"]',
];

/** Waits for the page to be drawn. */
export function focusPage(): void {
  requestAnimationFrame(focusStart);
}

/** An answered card or a closed page takes the focused control with it, and keys would then go nowhere. */
export function useFocusKeeper(): void {
  useEffect(() => {
    let focused: HTMLElement | undefined;
    const remember = ({ target }: FocusEvent): void => {
      focused = target as HTMLElement;
    };
    const observer = new MutationObserver(() => {
      if (focused?.isConnected !== false) return;
      focused = undefined;
      if (document.hasFocus() && document.activeElement === document.body) focusStart();
    });
    document.addEventListener('focusin', remember);
    observer.observe(document.body, { childList: true, subtree: true });
    return () => {
      document.removeEventListener('focusin', remember);
      observer.disconnect();
    };
  }, []);
}

function focusStart(): void {
  STARTS.map((selector) => document.querySelector<HTMLElement>(selector))
    .find(Boolean)
    ?.focus();
}
