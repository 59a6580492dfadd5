// Takes the pictures of screenshots.ts, in the themes and widths that its argument asks for.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { REPOSITORY } from '../../support/scratch.ts';
import type { Window } from './code-server.ts';

const [everyViewFolder] = process.argv.slice(2);
/** What the system must prefer for VS Code to take each theme, and the theme's class on the workbench. */
const THEMES = {
  light: [{ colorScheme: 'light', forcedColors: 'none' }, 'vs'],
  dark: [{ colorScheme: 'dark', forcedColors: 'none' }, 'vs-dark'],
  contrast: [{ colorScheme: 'dark', forcedColors: 'active' }, 'hc-black'],
} as const;
type Theme = keyof typeof THEMES;
const IN_DOCS: Record<string, Theme> = {
  agent: 'dark',
  edit: 'light',
  changes: 'light',
  dock: 'dark',
  workflow: 'dark',
};
/** Where the sidebar ends. The narrow one has 175 pixels, beside the Activity Bar's 48. */
const [USUAL, WIDE, NARROW] = [348, 450, 223];

export async function shoot(window: Window, name: string) {
  const { page } = window;
  const take = async (theme: Theme, path: string) => {
    const [media, className] = THEMES[theme];
    await page.emulateMedia(media);
    await page.locator(`.monaco-workbench.${className}`).waitFor();
    await page.mouse.move(700, 12);
    await page.waitForTimeout(1000);
    writeFileSync(path, withPalette(await page.screenshot()));
  };
  if (!everyViewFolder)
    return IN_DOCS[name] && take(IN_DOCS[name], join(REPOSITORY, `docs/images/vscode-${name}.png`));
  mkdirSync(everyViewFolder, { recursive: true });
  for (const theme of Object.keys(THEMES) as Theme[])
    await take(theme, join(everyViewFolder, `${name}-${theme}.png`));
  // Dragging takes the focus from the editor.
  if (await page.locator('.monaco-editor.focused').count()) return;
  await dragSidebar(window, WIDE, NARROW);
  await take('contrast', join(everyViewFolder, `${name}-narrow.png`));
  await dragSidebar(window, NARROW, WIDE);
}

async function dragSidebar({ page }: Window, from: number, to: number) {
  await page.mouse.move(from, 400);
  await page.mouse.down();
  await page.mouse.move(to, 400, { steps: 4 });
  await page.mouse.up();
}

export function widenSidebar(window: Window) {
  return dragSidebar(window, USUAL, WIDE);
}

/** A palette makes a screenshot a third of the size. */
function withPalette(png: Buffer) {
  return everyViewFolder ? png : execFileSync('pngquant', ['--nofs', '--strip', '-'], { input: png });
}
