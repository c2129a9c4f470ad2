// Draws graphs with pflame, and runs each test of them in each of $BROWSERS.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromium, firefox } from './browsers.js';
import { Viewer } from './viewer.js';

const BROWSERS = { chromium, firefox };
const browsers = (process.env.BROWSERS || 'chromium').split(' ').map((name) => {
    assert.ok(BROWSERS[name], `BROWSERS: '${name}' is neither chromium nor firefox`);
    return BROWSERS[name];
});

const build = process.env.PFLAME_BUILD ?? fileURLToPath(new URL('../../build', import.meta.url));

export const folder = mkdtempSync(join(tmpdir(), 'pflame-'));
let files = 0;

after(async () => {
    rmSync(folder, { recursive: true });
    await Promise.all(browsers.map((browser) => browser.close()));
});

/** The path of a built command, such as 'pflame'. */
export function commandPath(name) {
    return join(build, 'bin', name);
}

export function fixture(name) {
    return readFileSync(new URL(`../fixtures/folded/${name}.folded`, import.meta.url));
}

/** What a script prints. It has the commands on its PATH, and $PROGRAMS and $SAMPLES. */
export function shell(script, input = '') {
    const env = {
        ...process.env,
        PATH: [join(build, 'bin'), process.env.PATH].join(delimiter),
        PROGRAMS: join(build, 'tests/programs'),
        SAMPLES: join(build, 'samples'),
    };
    const options = { input, env, cwd: folder, encoding: 'utf8', maxBuffer: Infinity };
    return execFileSync('bash', ['-euo', 'pipefail', '-c', script], options);
}

/** Replaces the graph at that URL, and returns the URL. */
export function drawAt(url, input, ...flags) {
    execFileSync(commandPath('pflame'), ['-q', '-o', fileURLToPath(url), ...flags], { input });
    return url;
}

/** Returns the URL of the graph. */
export function draw(input, ...flags) {
    return drawAt(pathToFileURL(join(folder, `${++files}.svg`)).href, input, ...flags);
}

/** Returns the URL of a page that holds the graph in an element with the id 'graph'. */
function writeHostPage(url, { tag, attributes = '', before = '' }) {
    const source = `${tag === 'object' ? 'data' : 'src'}="${url.replaceAll('&', '&amp;')}"`;
    const path = join(folder, `${++files}.html`);
    const lines = [
        '<!doctype html><meta charset="utf-8"><title>Host</title>',
        '<style>#graph { border: 0 }</style>',
        `${before}<${tag} id="graph" ${source} ${attributes}></${tag}>`,
    ];
    writeFileSync(path, lines.join('\n'));
    return pathToFileURL(path).href;
}

// Chromium says this of any script in a sandbox without allow-scripts.
const SANDBOX_NOTICE = /^Blocked script execution in .* frame is sandboxed/;

/** Firefox reports no request for a file, and no bad attribute. Chromium reports both. */
function watch(page, surprises) {
    page.on('console', (message) => {
        if (!SANDBOX_NOTICE.test(message.text())) surprises.push(message.text());
    });
    page.on('pageerror', (error) => surprises.push(error?.stack ?? String(error)));
    page.on('dialog', (dialog) => {
        surprises.push(dialog.message());
        dialog.dismiss();
    });
    page.on('request', (request) => {
        const isOwn = request.url().startsWith(pathToFileURL(folder).href);
        if (!isOwn || !request.isNavigationRequest()) surprises.push(request.url());
    });
}

async function visit(browser, page, url, { width = 1200, height = 700, script = true, embed }) {
    assert.ok(script || !embed, "an embedded graph loses its script by the attribute 'sandbox'");
    await page.setViewport({ width, height });
    const address = embed ? writeHostPage(url, embed) : url;
    await (script ? page.goto(address) : browser.visitWithoutScript(page, address));
    const top = new Viewer(page);
    if (!embed) return top;
    const frame = await page.waitForFrame((child) => child.parentFrame() !== null);
    // An <object> may take its size from the graph only after it has loaded.
    await top.settle();
    return new Viewer(page, frame, top);
}

/**
 * A test for each browser. It fails if a page writes to the console, throws, opens a dialog, or
 * asks for anything but a graph. Its body gets open(url, options), which returns a Viewer, and the
 * name of the browser. The options are:
 *
 *   width, height  of the window
 *   colorScheme    'light' or 'dark'
 *   script         false for a reader who has scripts off
 *   embed          {tag, attributes, before}: the graph is in an 'object' or 'iframe' of an HTML
 *                  page, after the markup `before`. Attributes are such as 'sandbox hidden'.
 */
export function viewerTest(name, body, skip = false) {
    for (const browser of browsers) {
        test(`${browser.name}: ${name}`, { skip: browser.skip || skip }, async (context) => {
            const surprises = [];
            const open = async (url, options = {}) => {
                const page = await browser.newPage(options.colorScheme);
                context.after(() => page.isClosed() || page.close());
                watch(page, surprises);
                return visit(browser, page, url, options);
            };
            await body(open, browser.name);
            assert.deepEqual(surprises, []);
        });
    }
}

/** The same, for a test that runs prec. */
export function samplingTest(name, body) {
    const { status } = spawnSync(join(build, 'tests/programs/may-sample'), ['user']);
    viewerTest(name, body, status > 0 && 'the kernel forbids sampling');
}
