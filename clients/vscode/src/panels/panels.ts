import * as vscode from 'vscode';
import type { Report, ViewKind } from '../../shared/messages.ts';
import { post, type Webviews } from './webviews.ts';

type PanelKind = Exclude<ViewKind, 'chat'>;

const TITLES = { history: 'Run History', canvas: 'Workflows', report: 'Report' };

/** The wide views, which open as editor tabs: one of each kind. */
export class Panels {
  readonly #open = new Map<PanelKind, vscode.WebviewPanel>();
  #report: Report | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly webviews: Webviews,
  ) {
    for (const kind of ['history', 'canvas'] as const) {
      const deserializeWebviewPanel = async (panel: vscode.WebviewPanel): Promise<void> =>
        void this.#adopt(kind, panel);
      context.subscriptions.push(
        vscode.window.registerWebviewPanelSerializer(`llma.${kind}`, { deserializeWebviewPanel }),
      );
    }
  }

  show(kind: PanelKind, viewColumn = vscode.ViewColumn.Active): vscode.WebviewPanel {
    const open = this.#open.get(kind);
    open?.reveal();
    const options = { retainContextWhenHidden: true, enableFindWidget: kind !== 'canvas' };
    return (
      open ??
      this.#adopt(kind, vscode.window.createWebviewPanel(`llma.${kind}`, TITLES[kind], viewColumn, options))
    );
  }

  showReport(report: Report, viewColumn?: vscode.ViewColumn): void {
    this.#report = report;
    const panel = this.show('report', viewColumn);
    panel.title = report.title;
    post(panel.webview, { type: 'report', report });
  }

  #adopt(kind: PanelKind, panel: vscode.WebviewPanel): vscode.WebviewPanel {
    this.#open.set(kind, panel);
    panel.iconPath = vscode.Uri.joinPath(this.context.extensionUri, 'media', 'icon.png');
    panel.onDidDispose(() => this.#open.delete(kind));
    this.webviews.attach(panel, kind, () => {
      if (kind === 'report' && this.#report) post(panel.webview, { type: 'report', report: this.#report });
    });
    return panel;
  }
}
