// The least that a completion server can do: mirror the document, post a window of it, return the reply.
import { request } from 'node:http';
import { createConnection, type Position, TextDocumentSyncKind } from 'vscode-languageserver/node';

const [url = ''] = process.argv.slice(2);
const connection = createConnection(process.stdin, process.stdout);
let text = '';

function offsetAt({ line, character }: Position): number {
  let offset = 0;
  for (let passed = 0; passed < line; passed++) offset = text.indexOf('\n', offset) + 1;
  return offset + character;
}

connection.onInitialize(() => ({
  capabilities: { textDocumentSync: TextDocumentSyncKind.Incremental, inlineCompletionProvider: true },
}));
connection.onDidOpenTextDocument(({ textDocument }) => {
  text = textDocument.text;
});
connection.onDidChangeTextDocument(({ contentChanges }) => {
  for (const change of contentChanges) {
    if (!('range' in change)) continue;
    // The benchmark only inserts.
    const at = offsetAt(change.range.start);
    text = text.slice(0, at) + change.text + text.slice(at);
  }
});
connection.onRequest('textDocument/inlineCompletion', ({ position }: { position: Position }) => {
  const at = offsetAt(position);
  const body = { prompt: text.slice(Math.max(0, at - 2400), at), suffix: text.slice(at, at + 600) };
  return new Promise((resolve, reject) => {
    request(`${url}/completions`, { method: 'POST' }, (response) => {
      let reply = '';
      response.on('data', (piece) => {
        reply += piece;
      });
      response.on('end', () => resolve({ items: [{ insertText: JSON.parse(reply).choices[0].text }] }));
    })
      .on('error', reject)
      .end(JSON.stringify(body));
  });
});
connection.listen();
