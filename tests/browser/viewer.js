// Draws graphs with pflame, and drives them as a reader would.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { commandPath, launchChromium, skip } from './chromium.js';

export const folder = mkdtempSync(join(tmpdir(), 'pflame-'));
let browser;
let graphs = 0;

before(async () => {
    if (!skip) browser = await launchChromium();
});

after(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
});

export function fixture(name) {
    return readFileSync(new URL(`../fixtures/folded/${name}.folded`, import.meta.url));
}

/** Returns the URL of the graph. */
export function draw(input, ...flags) {
    const path = join(folder, `${++graphs}.svg`);
    execFileSync(commandPath('pflame'), ['-q', '-o', path, ...flags], { input });
    return pathToFileURL(path).href;
}

/** Runs in the page: the frames that are elements of their own, by row from the top. */
function readFrames() {
    const frames = Array.from(document.querySelectorAll('#frames rect'), (rect) => {
        const { x, y, width, height } = rect.getBoundingClientRect();
        const tooltip = rect.parentNode.querySelector('title').textContent;
        const label = rect.parentNode.querySelector('text')?.textContent ?? '';
        const name = tooltip.replace(/ \([^(]*$/, '');
        const { fill, strokeDasharray } = getComputedStyle(rect);
        const isDashed = strokeDasharray !== 'none';
        return { name, tooltip, label, fill, isDashed, x, y, width, height };
    });
    return frames.sort((a, b) => a.y - b.y || a.x - b.x);
}

class Viewer {
    constructor(page) {
        this.page = page;
    }

    frames() {
        return this.page.evaluate(readFrames);
    }

    async frame(name) {
        const found = (await this.frames()).find((frame) => frame.name === name);
        assert.ok(found, `no frame ${name}`);
        return found;
    }

    /** The names in each row, from the top of the window. */
    async rows() {
        const rows = new Map();
        for (const { name, y } of await this.frames()) rows.set(y, [...(rows.get(y) ?? []), name]);
        return [...rows.values()].map((names) => names.join(' '));
    }

    text(id) {
        return this.page.evaluate((key) => document.getElementById(key).textContent, id);
    }

    async hover(name) {
        const { x, y, width, height } = await this.frame(name);
        await this.page.mouse.move(x + width / 2, y + height / 2);
    }

    /** Leaves the pointer off the graph, so that keys act on the zoomed frame. */
    async click(name) {
        await this.hover(name);
        await this.page.mouse.down();
        await this.page.mouse.up();
        await this.page.mouse.move(1, 1);
    }

    async press(...keys) {
        for (const key of keys) await this.page.keyboard.press(key);
    }

    async search(text) {
        await this.press('/');
        await this.page.keyboard.insertText(text);
        await this.press('Enter');
    }

    /** Waits for what follows from an act only after a while, such as scrolling. */
    settle() {
        return this.page.evaluate(async () => {
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
        });
    }
}

/**
 * A test whose body gets open(url, contextOptions). It fails if a page writes to the console,
 * throws, opens a dialog, or asks for anything but a graph.
 */
export function viewerTest(name, body) {
    test(name, { skip }, async (context) => {
        const surprises = [];
        const open = async (url, options) => {
            const viewport = { width: 1200, height: 700 };
            const page = await browser.newPage({ viewport, offline: true, ...options });
            context.after(() => page.close());
            page.on('console', (message) => surprises.push(message.text()));
            page.on('pageerror', (error) => surprises.push(error.stack));
            page.on('dialog', (dialog) => {
                surprises.push(dialog.message());
                dialog.dismiss();
            });
            page.on('request', (request) => {
                const isOwn = request.url().startsWith(pathToFileURL(folder).href);
                if (!isOwn || !request.isNavigationRequest()) surprises.push(request.url());
            });
            await page.goto(url);
            return new Viewer(page);
        };
        await body(open);
        assert.deepEqual(surprises, []);
    });
}
