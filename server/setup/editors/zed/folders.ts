import { dirname, join } from 'node:path';
import type { Environment } from '../../../config/environment.ts';

/** Zed's settings file, and where it keeps llma's extension. On macOS it ignores the XDG variables. */
export function zedFolders({ home, configDir, dataDir, variables }: Environment): {
  settings: string;
  extension: string;
} {
  const elsewhere: Partial<Record<NodeJS.Platform, [string, string]>> = {
    darwin: [join(home, '.config', 'zed'), join(home, 'Library', 'Application Support', 'Zed')],
    win32: [
      join(variables.APPDATA ?? join(home, 'AppData', 'Roaming'), 'Zed'),
      join(variables.LOCALAPPDATA ?? join(home, 'AppData', 'Local'), 'Zed'),
    ],
  };
  const [config, data] = elsewhere[process.platform] ?? [
    join(dirname(configDir), 'zed'),
    join(dirname(dataDir), 'zed'),
  ];
  return {
    settings: join(config, 'settings.json'),
    extension: join(data, 'extensions', 'installed', 'llma'),
  };
}
