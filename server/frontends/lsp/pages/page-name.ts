const PAGE_PATH = /[\\/]pages[\\/](\d+-[0-9a-f]{6})[\\/]((?:chat|edit)\.md)$/;

export interface PageName {
  /** The server that made the page: its process id and a random part. */
  owner: string;
  file: string;
}

/** Undefined for anything but a page's path or URI. */
export function pageNameOf(path: string): PageName | undefined {
  const [, owner, file] = PAGE_PATH.exec(path) ?? [];
  return owner && file ? { owner, file } : undefined;
}
