// Drives a document as a reader would: a graph, or a page that embeds one.

import assert from 'node:assert/strict';

const DRAG_STEPS = 4;

function centre({ x, y, width = 0, height = 0 }) {
    return { x: x + width / 2, y: y + height / 2 };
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

/** Runs in the page. */
function readBox(selector) {
    const element = document.querySelector(selector);
    if (!element) throw new Error(`no element ${selector}`);
    const { x, y, width, height } = element.getBoundingClientRect();
    const isVisible = width > 0 && height > 0 && getComputedStyle(element).visibility === 'visible';
    return isVisible ? { x, y, width, height } : null;
}

/** Runs in the page. */
function isOnTop(selector, { x, y }) {
    return document.querySelector(selector).contains(document.elementFromPoint(x, y));
}

/**
 * A target is the name of a frame, '#' and the id of an element, a point {x, y}, or a box, which
 * stands for its centre. Coordinates are the document's own, also where it is embedded.
 */
export class Viewer {
    #page;
    #frame;

    /** For the graph in a host page, `host` is the Viewer of that page. */
    constructor(page, frame = page.mainFrame(), host = undefined) {
        this.#page = page;
        this.#frame = frame;
        this.host = host;
    }

    /** Runs a function in the document. Its arguments and result are plain data. */
    evaluate(action, ...args) {
        return this.#frame.evaluate(action, ...args);
    }

    /** Waits until a function, run in the document, returns something true. */
    async waitFor(condition, ...args) {
        await this.#frame.waitForFunction(condition, { polling: 20 }, ...args);
    }

    /** Waits for what follows from an act only after a while, such as scrolling. */
    settle() {
        return (this.host ?? this).evaluate(async () => {
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
        });
    }

    frames() {
        return this.evaluate(readFrames);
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
        return this.evaluate((key) => document.getElementById(key).textContent, id);
    }

    /** The text of each element that matches. */
    texts(selector) {
        const read = (key) => Array.from(document.querySelectorAll(key), (e) => e.textContent);
        return this.evaluate(read, selector);
    }

    /** The rows of the table in an element, each as its cells joined by spaces. */
    table(id) {
        const read = (key) =>
            Array.from(document.querySelectorAll(`#${key} tbody tr:not(.around)`), (row) =>
                Array.from(row.children, (cell) => cell.textContent.trim()).join(' '),
            );
        return this.evaluate(read, id);
    }

    count(selector) {
        return this.evaluate((key) => document.querySelectorAll(key).length, selector);
    }

    /** The bounding box of the first element that matches, or null if it is not visible. */
    box(selector) {
        return this.evaluate(readBox, selector);
    }

    async isVisible(selector) {
        return (await this.box(selector)) !== null;
    }

    /** The box of an element that the pointer can reach. */
    async #reachableBox(selector) {
        const box = await this.box(selector);
        assert.ok(box, `${selector} is not visible`);
        const isReachable = await this.evaluate(isOnTop, selector, centre(box));
        assert.ok(isReachable, `${selector} is covered, or outside the window`);
        return box;
    }

    /** Where a target is in the window. */
    async #locate(target) {
        let box = target;
        if (typeof target === 'string')
            box = await (target.startsWith('#') ? this.#reachableBox(target) : this.frame(target));
        const { x, y } = centre(box);
        const origin = this.host ? await this.host.box('#graph') : { x: 0, y: 0 };
        return [Math.floor(origin.x + x), Math.floor(origin.y + y)];
    }

    /** With `steps`, the pointer passes over what lies on the way. */
    async hover(target, { steps = 1 } = {}) {
        await this.#page.mouse.move(...(await this.#locate(target)), { steps });
    }

    /** Takes the pointer off the graph, so that keys act on the zoomed frame. */
    leave() {
        return this.#page.mouse.move(1, 1);
    }

    /** After a click on a named frame the pointer leaves; on any other target it stays. */
    async click(target, { count = 1, modifiers = [] } = {}) {
        const point = await this.#locate(target);
        // Without this, the next move in Firefox would start from where the last one ended.
        await this.#page.mouse.move(...point);
        await this.#holding(modifiers, () => this.#page.mouse.click(...point, { count }));
        if (typeof target === 'string' && !target.startsWith('#')) await this.leave();
    }

    doubleClick(target) {
        return this.click(target, { count: 2 });
    }

    /** `beforeRelease` is called at the end of the way, while the button is still down. */
    async drag(from, to, beforeRelease = undefined) {
        await this.hover(from);
        await this.#page.mouse.down();
        await this.hover(to, { steps: DRAG_STEPS });
        await beforeRelease?.();
        await this.#page.mouse.up();
    }

    async #holding(modifiers, act) {
        for (const modifier of modifiers) await this.#page.keyboard.down(modifier);
        await act();
        for (const modifier of modifiers) await this.#page.keyboard.up(modifier);
    }

    /** Keys such as 'n', 'Enter' and 'Shift+Tab' go to whichever document has the focus. */
    async press(...keys) {
        for (const chord of keys) {
            const modifiers = chord.split(/\+(?=.)/);
            const key = modifiers.pop();
            await this.#holding(modifiers, () => this.#page.keyboard.press(key));
        }
    }

    type(text) {
        return this.#page.keyboard.type(text);
    }

    /** Leaves the box without going to a match. */
    async search(text) {
        await this.press('/');
        await this.type(text);
        await this.evaluate(() => document.getElementById('scroller').focus());
    }

    /** What pasting into another window gives. */
    async clipboard() {
        const page = await this.#page.browser().newPage({ type: 'window' });
        const editor = new Viewer(page);
        await editor.evaluate(() => {
            document.body.innerHTML = '<textarea id="text"></textarea>';
        });
        await editor.click('#text');
        await editor.press('Control+v');
        const text = await editor.evaluate(() => document.getElementById('text').value);
        await page.close();
        await this.#page.bringToFront();
        return text;
    }

    async resize(width, height) {
        await this.#page.setViewport({ width, height });
        const hasSize = (...size) => innerWidth === size[0] && innerHeight === size[1];
        await (this.host ?? this).waitFor(hasSize, width, height);
        await this.settle();
    }

    url() {
        return this.evaluate(() => location.href);
    }

    /** Waits until that document has loaded, as after a click on a link. */
    waitForUrl(url) {
        const hasLoaded = (href) => location.href === href && document.readyState === 'complete';
        return this.waitFor(hasLoaded, url);
    }

    /** Goes through the history of this document, and fails if there is no such step. */
    #go(steps) {
        const go = (by) =>
            new Promise((resolve, reject) => {
                addEventListener('popstate', () => setTimeout(resolve), { once: true });
                setTimeout(reject, 30000, new Error(`the history has no step ${by}`));
                history.go(by);
            });
        return this.evaluate(go, steps);
    }

    back() {
        return this.#go(-1);
    }

    forward() {
        return this.#go(1);
    }

    async reload() {
        assert.ok(!this.host, 'an embedded graph cannot be reloaded');
        await this.#page.reload();
    }

    /** A page is closed with its test, but the next one opens sooner if this one has gone. */
    close() {
        return this.#page.close();
    }

    /** Writes the window to a PNG file. */
    async screenshot(path) {
        await this.#page.screenshot({ path, captureBeyondViewport: false });
    }
}
