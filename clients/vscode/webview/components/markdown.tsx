import MarkdownIt, { type Token } from 'markdown-it';
import { type ComponentChild, createContext, h, type JSX } from 'preact';
import { memo } from 'preact/compat';
import { useContext } from 'preact/hooks';
import { act } from '../bridge.ts';
import { CodeBlock } from './code.tsx';

/** The folder that relative paths start from. */
export const FolderContext = createContext<string | undefined>(undefined);

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
// `main.py` and `run.sh` are files far more often than hosts.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const FILE_REFERENCE = /^[\w.@/-]+(\/[\w.@-]+\.[a-z]\w{0,5}(:\d+(-\d+)?)?|\.[a-z]\w{0,5}:\d+(-\d+)?)$/;

/** Built from the parser's tokens, never from HTML, so model text can neither run nor load anything. */
export const Markdown = memo(({ text }: { text: string }) => (
  <div class="markdown">{nodesOf(parser.parse(text, {}))}</div>
));

/** It has no `href`, so nothing but the extension decides what opens. */
export function Link({ target, children }: { target: string; children: ComponentChild }): JSX.Element {
  const folder = useContext(FolderContext);
  const open = (): void => act('open', { target, folder });
  return (
    <span
      class="link"
      role="link"
      tabIndex={0}
      title={target}
      onClick={open}
      onKeyDown={({ key }) => key === 'Enter' && open()}
    >
      {children}
    </span>
  );
}

function nodesOf(tokens: readonly Token[]): ComponentChild[] {
  const root: ComponentChild[] = [];
  const open: { token: Token; children: ComponentChild[] }[] = [];
  for (const token of tokens) {
    // The paragraphs of a tight list.
    if (token.hidden) continue;
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    const inLink = open.some((parent) => parent.token.tag === 'a');
    (open.at(-1)?.children ?? root).push(
      closed ? element(closed.token, closed.children) : leaf(token, inLink),
    );
  }
  return root;
}

function element(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.tag === 'a') return <Link target={targetOf(token, 'href')}>{children}</Link>;
  if (token.tag === 'ol') return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
  // A tick is a bullet of its own.
  const [first] = children.flat();
  if (token.tag === 'li' && typeof first === 'string' && /^[✓✗]/.test(first))
    return <li class="ticked">{children}</li>;
  const alignment = /center|right/.exec(String(token.attrGet('style')))?.[0];
  return h(token.tag, { class: alignment }, children);
}

function leaf(token: Token, inLink: boolean): ComponentChild {
  const { type, content } = token;
  if (type === 'inline') return nodesOf(token.children ?? []);
  if (type === 'softbreak' || type === 'hardbreak') return <br />;
  if (type === 'hr') return <hr />;
  if (type === 'image')
    return inLink ? content : <Link target={targetOf(token, 'src')}>{`Image: ${content}`}</Link>;
  if (type === 'code_inline') {
    const code = <code>{content}</code>;
    return !inLink && FILE_REFERENCE.test(content) ? <Link target={content}>{code}</Link> : code;
  }
  if (type !== 'fence' && type !== 'code_block') return content;
  const [language = ''] = token.info.trim().split(/[\s:]/);
  return <CodeBlock code={content.replace(/\n$/, '')} language={language} />;
}

function targetOf(token: Token, attribute: string): string {
  const target = String(token.attrGet(attribute) ?? '');
  return /^https?:/i.test(target) ? target : parser.normalizeLinkText(target);
}
