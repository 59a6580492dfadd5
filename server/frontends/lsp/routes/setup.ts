import { lazy } from '../../../core/async.ts';
import { setupMethods } from '../../../protocol/setup.ts';
import { askClient } from '../ask-client.ts';
import { setUpInEditor } from '../local-setup.ts';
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
    setUpInEditor(context, {
      modelFile: modelFile && pathOf(modelFile),
      workDoneToken,
      confirm: async (asked, signal) =>
        (await askClient(context.client, setupMethods.confirm, asked, signal))?.confirmed === true,
    }),
  ),
];
