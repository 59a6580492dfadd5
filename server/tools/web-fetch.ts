import * as z from 'zod';
import { reachOf } from '../net/addresses.ts';
import { fetchPage, type Page, webAddress } from '../net/fetch-page.ts';
import { defineTool } from './tool.ts';

export const webFetch = defineTool({
  name: 'web_fetch',
  kind: 'fetch',
  description: 'Fetch a web page as Markdown.',
  input: z.object({ url: z.string().trim() }),
  title: ({ url }) => `Fetch ${url}`,
  prepare(input) {
    const url = webAddress(input.url);
    return {
      kind: 'fetch',
      url: url.href,
      isPrivate: reachOf(url.hostname) === 'private',
      async run(signal) {
        const page = await fetchPage(url, signal);
        const text = /html/.test(page.contentType) ? await markdownOf(page) : page.text;
        return (text || '(The page is empty.)') + (page.isCut ? '\n[… the rest of the page was cut …]' : '');
      },
    };
  },
});

async function markdownOf({ text, url }: Page): Promise<string> {
  const { default: Turndown } = await import('turndown');
  const converter = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' });
  converter.remove(['script', 'style', 'noscript', 'template', 'iframe', 'nav', 'title']);
  converter.addRule('image', { filter: 'img', replacement: (_, node) => node.getAttribute('alt') ?? '' });
  // Absolute, so that the model can fetch them.
  converter.addRule('link', {
    filter: 'a',
    replacement(content, node) {
      const href: string = node.getAttribute('href') ?? '#';
      return content.trim() && !href.startsWith('#') && URL.canParse(href, url.href)
        ? `[${content.trim()}](${new URL(href, url).href})`
        : content;
    },
  });
  return converter.turndown(text);
}
