#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';

const launcher = fileURLToPath(import.meta.url);
let entry = fileURLToPath(new URL('../dist/main.js', import.meta.url));

// An install from git has no bundle: npm breaks global git installs that have a build hook.
if (!existsSync(entry)) entry = await (await import('./first-run.js')).bundleOnFirstRun();

/** @type {typeof import('../server/main.ts')} */
const { main } = await import(pathToFileURL(entry).href);
await main(process.argv.slice(2), launcher);
