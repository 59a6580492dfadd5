import * as vscode from 'vscode';
import type { Range } from '../shared/protocol.ts';

/** `vscode.Range` serialises as an array, so it cannot be sent as it is. */
export function protocolRange({ start, end }: vscode.Range): Range {
  return {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
}

export function editorRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function documentId({ uri, version }: vscode.TextDocument): { uri: string; version: number } {
  return { uri: uri.toString(), version };
}

export function fileName({ path }: vscode.Uri): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
