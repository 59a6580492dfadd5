import type { CommandName } from '../../../protocol/commands.ts';
import type { Page } from './page.ts';

export type PageCommand = Extract<CommandName, `llma.page.${string}`>;

export interface PageAction {
  title: string;
  command: PageCommand;
  /** What it is about, so that an action from an old menu cannot settle a newer question. */
  id?: string;
}

export interface PageOrder extends Omit<PageAction, 'title'> {
  /** The page as it was when the user gave the order. */
  text?: string;
}

export interface PageCompletions {
  /** The end of the typed text that an item replaces. */
  prefix: string;
  items: { label: string; insertText: string; description?: string; filterText?: string }[];
}

/** What the chat and the edit page have in common. */
export interface PageKind {
  page: Page;
  /** An editor's default is the first, so that one never approves. */
  actions(text: string): PageAction[];
  run(order: PageOrder): Promise<void> | void;
  complete?(typed: string): Promise<PageCompletions>;
}
