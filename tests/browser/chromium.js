// Starts the Chromium on PATH, and finds the commands under test.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

const build = process.env.PFLAME_BUILD ?? fileURLToPath(new URL('../../build', import.meta.url));

const executablePath = ['chromium', 'chromium-browser']
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find((path) => existsSync(path));

/** The `skip` option of a test that needs the browser. */
export const skip = executablePath ? false : 'chromium is not installed';

/** The path of a built command, such as 'pflame'. */
export function commandPath(name) {
    return join(build, 'bin', name);
}

export function launchChromium() {
    return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
