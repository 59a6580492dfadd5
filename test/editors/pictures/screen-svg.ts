const [CELL, ROW, MARGIN] = [8.4, 18, 10];
const [INK, PAPER] = ['#e0e2ea', '#14161b'];
const BASIC = ['#14161b', '#f08080', '#8fd694', '#e8d080', '#80b0f0', '#d898e8', '#80d8e0', '#e0e2ea'];

interface Style {
  ink?: string;
  paper?: string;
  bold?: boolean;
  reverse?: boolean;
}

/** A picture of `tmux capture-pane -e`, for text whose characters are one cell wide. */
export function screenSvg(screen: string, columns: number) {
  const rows = screen.replace(/\n$/, '').split('\n');
  const [boxes, texts]: string[][] = [[], []];
  let style: Style = {};
  rows.forEach((row, index) => {
    let column = 0;
    for (const [, codes, text] of row.matchAll(/\x1b\[([\d;:]*)m|([^\x1b]+)/g)) {
      if (codes !== undefined) {
        style = styled(style, codes.split(';').map(Number));
        continue;
      }
      const { ink = INK, paper = PAPER, bold, reverse } = style;
      const [front, back] = reverse ? [paper, ink] : [ink, paper];
      const [x, y] = [MARGIN + column * CELL, MARGIN + index * ROW];
      const width = (cells: string) => (Array.from(cells).length * CELL).toFixed(1);
      if (back !== PAPER)
        boxes.push(
          `<rect x="${x.toFixed(1)}" y="${y}" width="${width(text)}" height="${ROW}" fill="${back}"/>`,
        );
      for (const { 0: words, index: at } of text.matchAll(/\S+(?: \S+)*/g)) {
        const escaped = words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
        const place = `x="${(x + at * CELL).toFixed(1)}" y="${y + 14}" textLength="${width(words)}"`;
        texts.push(`<text ${place} fill="${front}"${bold ? ' font-weight="bold"' : ''}>${escaped}</text>`);
      }
      column += Array.from(text).length;
    }
  });
  const [width, height] = [Math.round(columns * CELL + 2 * MARGIN), rows.length * ROW + 2 * MARGIN];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">
<rect width="100%" height="100%" rx="6" fill="${PAPER}"/>
<g shape-rendering="crispEdges">${boxes.join('')}</g>
${texts.join('\n')}
</svg>
`;
}

function styled(before: Style, codes: number[]) {
  let style = { ...before };
  while (codes.length > 0) {
    const code = codes.shift()!;
    const extended = [38, 48, 58].includes(code) ? extendedColour(codes) : undefined;
    const colour = extended ?? BASIC[code % 10];
    if (code === 0) style = {};
    else if (code === 1 || code === 22) style.bold = code === 1;
    else if (code === 7 || code === 27) style.reverse = code === 7;
    else if ([3, 9].includes(Math.floor(code / 10))) style.ink = colour;
    else if ([4, 10].includes(Math.floor(code / 10))) style.paper = colour;
  }
  return style;
}

function extendedColour(codes: number[]) {
  if (codes.shift() === 2) return `rgb(${codes.splice(0, 3).join()})`;
  const index = codes.shift()!;
  if (index < 16) return BASIC[index % 8];
  const level = (step: number) => Math.floor((index - 16) / step) % 6;
  const parts =
    index > 231
      ? Array(3).fill(8 + (index - 232) * 10)
      : [36, 6, 1].map((step) => level(step) && 55 + level(step) * 40);
  return `rgb(${parts.join()})`;
}
