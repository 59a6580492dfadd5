import type { PageView } from './page.ts';
import type { PageAction, PageCompletions, PageOrder } from './page-kind.ts';

/** The pages of one server, by their file names: this server's own, or another's through the relay. */
export interface PageService {
  observe(file: string, view: PageView | undefined): void;
  actions(file: string, text: string): Promise<PageAction[]>;
  complete(file: string, text: string, offset: number): Promise<PageCompletions>;
  run(file: string, order: PageOrder): Promise<void>;
}
