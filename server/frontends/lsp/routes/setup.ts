import { lazy } from '../../../core/async.ts';
import { formatBytes } from '../../../core/limits.ts';
import { setupMethods } from '../../../protocol/setup.ts';
import type { Progress, SetupUi } from '../../../setup/setup-ui.ts';
import { askClient } from '../ask-client.ts';
import { withProgress } from '../progress.ts';
import { type Route, route } from '../route.ts';
import { pathOf } from '../uris.ts';

const trial = lazy(() => import('../../../setup/provider-trial.ts'));

export const setupRoutes: Route[] = [
  route(setupMethods.presets, async () => ({ presets: (await trial()).PROVIDER_PRESETS })),
  route(setupMethods.listModels, async (candidate, { app, signal }) => ({
    models: await (await trial()).modelsOfCandidate(app.models, candidate, signal),
  })),
  route(setupMethods.testModel, async (candidate, { app, signal }) => {
    await (await trial()).testCandidate(app.models, candidate, signal);
    return null;
  }),
  route(setupMethods.localModel, ({ modelFile, workDoneToken }, context) =>
    withProgress(context, { title: 'Local model', workDoneToken }, async ({ signal, onProgress }) => {
      const { setUpLocalModel } = await import('../../../setup/local-model/index.ts');
      const { app, client } = context;
      const said: string[] = [];
      const ui: SetupUi = {
        say(line) {
          said.push(line);
          app.host.log(line);
          if (!line.includes('\n')) onProgress(line);
        },
        async confirm(question) {
          const params = { question, detail: said.splice(0).join('\n') };
          return (await askClient(client, setupMethods.confirm, params, signal))?.confirmed === true;
        },
        progress: (label, totalBytes) => downloadProgress(label, totalBytes, onProgress),
      };
      const { environment } = app;
      const ready = await setUpLocalModel({ environment, ui, signal }, modelFile && pathOf(modelFile));
      return { ready, message: ready ? (said.at(-1) ?? '') : 'Nothing was changed.' };
    }),
  ),
];

function downloadProgress(label: string, totalBytes: number, report: (message: string) => void): Progress {
  let shown = '';
  return {
    update(doneBytes) {
      const share = totalBytes > 0 ? `${Math.floor((100 * doneBytes) / totalBytes)}% of ` : '';
      const message = `${label}: ${share}${formatBytes(totalBytes || doneBytes)}`;
      if (message !== shown) report(message);
      shown = message;
    },
    end: () => report(`${label}: done`),
  };
}
