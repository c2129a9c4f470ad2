// The part that measures the viewer, from each act until its result has been drawn.

import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from '../browser/browsers.js';
import { wideProfile } from './inputs.js';
import { FOLDER, RUNS, Unavailable, median, megabytes, printRow, shell } from './measure.js';

const WIDE_ACTS = [
    { name: 'zoom in', goal: 100, keys: ['ArrowUp', 'ArrowUp', 'ArrowUp', 'Enter'] },
    { name: 'zoom out', goal: 100, keys: ['0'] },
    { name: 'search, a few matches', goal: 100, search: 'method_1234$' },
    { name: 'search, half of all frames', goal: 100, search: 'method_1' },
    { name: 'next match', goal: 100, keys: ['n'] },
    { name: 'end the search and zoom out', goal: 100, keys: ['Escape', '0'] },
    { name: 'bottom-up', goal: 300, keys: ['b'] },
    { name: 'zoom in, bottom-up', keys: ['ArrowUp', 'Enter'] },
    { name: 'table, bottom-up', keys: ['t'] },
];

/** Runs in the page. Of several keys, the last is timed. With no act, the time is since opening. */
async function timeAct({ keys, search, fragment }) {
    const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    let start = 0;
    for (const key of keys ?? []) {
        await drawn();
        start = performance.now();
        dispatchEvent(new KeyboardEvent('keydown', { key }));
    }
    if (search) {
        const box = document.getElementById('search');
        start = performance.now();
        box.value = search;
        box.dispatchEvent(new Event('input'));
    }
    if (fragment) {
        start = performance.now();
        history.pushState(null, '', fragment);
        dispatchEvent(new PopStateEvent('popstate'));
    }
    await drawn();
    return performance.now() - start;
}

async function timeVisit(url, acts) {
    const page = await chromium.newPage();
    await page.setViewport({ width: 1280, height: 720 });
    await page.goto(url);
    const times = [await page.evaluate(timeAct, {})];
    for (const act of acts) {
        const before = await page.evaluate(() => location.href);
        times.push(await page.evaluate(timeAct, act));
        if ((await page.evaluate(() => location.href)) === before)
            throw new Error(`'${act.name}' did nothing`);
    }
    await page.close();
    return times;
}

/** Prints the median time that a graph takes to open, and then to show each act. */
export async function timeViewer(svg, goalToOpen, acts) {
    if (chromium.skip) throw new Unavailable(chromium.skip);
    const url = pathToFileURL(join(FOLDER, svg)).href;
    const version = await chromium.version();
    const visits = [];
    try {
        for (let run = 0; run < RUNS; run++) visits.push(await timeVisit(url, acts));
    } finally {
        await chromium.close();
    }

    console.log(`${megabytes(svg)} of SVG in Chromium ${version}, without GPU`);
    [{ name: 'open', goal: goalToOpen }, ...acts].forEach(({ name, goal }, index) => {
        const time = median(visits.map((times) => times[index]));
        printRow(name, `${time.toFixed(0).padStart(6)} ms`, goal ? `(goal: ${goal})` : '');
    });
}

export async function browser() {
    printRow('a graph of one frame', `${shell('echo a 1 | pflame | wc -c').trim()} bytes`);
    shell(`pflame -o wide.svg ${wideProfile()}`);
    await timeViewer('wide.svg', 1000, WIDE_ACTS);
}
