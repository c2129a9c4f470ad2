// Random profiles and random acts: every number that the viewer shows is that of model.js.
// SEEDS="FIRST LAST" tries others.

import assert from 'node:assert/strict';
import { draw, viewerTest } from './harness.js';
import { Model } from './model.js';

const [FIRST_SEED, LAST_SEED] = (process.env.SEEDS ?? '1 16').split(' ').map(Number);
const ACTS = 40;
const NAMES = ['a', 'b', 'b_[i]', 'b_[k]', 'c_[j]', 'c_[i]', '[ac]', 'a.c', 'd'];
const SEARCHES = ['', 'a', '[ac]', '[bd]', 'a.c', '^(a|c)$', '^.$', 'x'];
const SLICES = 8;
const SLICE_SECONDS = 0.01;
const THREADS = [1, 2];
const KINDS = [
    { flags: [] },
    { flags: ['--diff'] },
    { flags: ['--reverse'], hasLines: true },
    { flags: ['--flamechart'], hasLines: true },
    { flags: [], hasTimes: true, hasLines: true },
    { flags: ['--diff', '--reverse'] },
    { flags: ['--reverse'], hasTimes: true },
    { flags: ['--flamechart', '--reverse'] },
];

/** Lehmer's generator. */
function makeChance(seed) {
    let state = seed * 7919;
    const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
    const some = (most, make) => Array.from({ length: 1 + below(most) }, make);
    return { below, some, pick: (choices) => choices[below(choices.length)] };
}

function randomStacks({ below, some, pick }, { flags, hasLines, hasTimes }) {
    const stacks = [];
    for (let left = 5 + below(12); left > 0; left--) {
        const start = stacks.length ? pick(stacks).names.slice(0, below(4)) : [];
        const names = [...start, ...some(3, () => pick(NAMES))];
        const lines = hasLines ? names.map(() => below(4)) : undefined;
        const cells = some(3, () => ({
            thread: pick(THREADS),
            slice: below(SLICES),
            weight: 2 + below(3),
        }));
        const isDifference = flags.includes('--diff');
        const hasVanished = isDifference && stacks.length && !below(4);
        const weight = hasVanished ? 0 : cells.reduce((sum, cell) => sum + cell.weight, 0);
        const old = isDifference && (hasVanished || below(4)) ? 4 + below(5) : 0;
        stacks.push({ names, lines, weight, old, cells: hasTimes ? cells : undefined });
    }
    return stacks;
}

function foldedText(stacks, { flags, hasLines, hasTimes }) {
    const text = [`# pflame ${hasLines ? 'lines="paths" ' : ''}unit="samples"`];
    if (hasTimes) {
        text.push(`# timeline time="100" slice="${SLICE_SECONDS}" slices="${SLICES}"`);
        for (const id of THREADS) text.push(`# thread number="${id}" name="t" pid="1" tid="${id}"`);
    }
    for (const { names, lines, weight, old, cells } of stacks) {
        const spelt = cells?.map((cell) => `${cell.thread}@${cell.slice}:${cell.weight}`);
        if (spelt) text.push(`# when step="1" slices="${spelt.join(' ')}"`);
        const frames = names.map((name, at) =>
            lines?.[at] ? name.replace(/(_\[.\])?$/, `:/src/oven.c:${lines[at]}$1`) : name,
        );
        text.push([frames.join(';'), ...(flags.includes('--diff') ? [old] : []), weight].join(' '));
    }
    return `${text.join('\n')}\n`;
}

/** Runs in the page. Does an act, if there is one, then points at each frame and reads it all. */
function actAndRead({ frame, click, key, search, url } = {}) {
    const byId = (id) => document.getElementById(id);
    // Firefox's getBoundingClientRect() takes in the outline that some frames have.
    const boxOf = (rect) => {
        const [{ x, y, width, height }, { e, f }] = [rect.getBBox(), rect.getScreenCTM()];
        return { x: x + e, y: y + f, width, height };
    };
    const rects = () =>
        Array.from(document.querySelectorAll('#frames rect'), (rect) => ({
            box: boxOf(rect),
            tooltip: rect.parentNode.querySelector('title').textContent,
        })).sort((a, b) => a.box.y - b.box.y || a.box.x - b.box.x);
    const point = (type, { x, y, width, height }) => {
        const where = { clientX: x + width / 2, clientY: y + height / 2 };
        byId('scroller').dispatchEvent(new MouseEvent(type, where));
    };
    if (frame !== undefined) point(click ? 'click' : 'mousemove', rects()[frame].box);
    if (key) dispatchEvent(new KeyboardEvent('keydown', { key }));
    if (search !== undefined) {
        byId('search').value = search;
        byId('search').dispatchEvent(new Event('input'));
    }
    if (url) {
        const values = new URLSearchParams(location.hash.slice(1));
        for (const [name, value] of Object.entries(url)) values.set(name, value);
        history.replaceState(null, '', `#${values}`);
        dispatchEvent(new PopStateEvent('popstate'));
    }

    const rowsOf = (id) =>
        Array.from(document.querySelectorAll(`#${id}:not([hidden]) tbody tr`), (row) =>
            Array.from(row.children, (cell) => cell.textContent.trim()).join(' '),
        );
    const pointAtNothing = () => point('mousemove', { x: 0, y: 0, width: 0, height: 0 });
    pointAtNothing();
    const frames = rects().map(({ box, tooltip }) => {
        point('mousemove', box);
        return { tooltip, numbers: byId('numbers').textContent, width: box.width };
    });
    pointAtNothing();
    const matched = byId('matched').textContent.replace(/\d+ of (?=\d+ frame)/, '');
    return { frames, matched, table: rowsOf('functions'), lines: rowsOf('lines') };
}

/** Does an act to the model, and returns it for the viewer. */
function randomAct({ below, pick }, model, { hasTimes }) {
    const frames = model.shownFrames();
    const index = below(frames.length);
    const frame = frames[index];
    const doing = (act, changes) => (model.change(changes), act);
    const acts = [
        () => (model.zoomTo(frame), { frame: index, click: true }),
        () => (model.zoomTo(frame), { frame: index, click: true }),
        () => (frame.row && model.hide(frame), { frame: index, key: 'h' }),
        () => (frame.name !== 'all' && model.showCallers(frame), { frame: index, key: 'f' }),
        () =>
            doing(
                { key: 'b' },
                { view: model.state.view === 'bottom-up' ? 'all' : 'bottom-up', zoom: [] },
            ),
        () => doing({ key: 'u' }, { zoom: model.zoomed().way.slice(0, -1) }),
        () => doing({ key: 'H' }, { hidden: [] }),
        () => doing({ key: '0' }, { view: 'all', zoom: [], hidden: [], range: null, thread: 0 }),
        () => {
            const search = pick(SEARCHES);
            return doing({ search }, { search });
        },
        () => ({ reload: true }),
    ];
    const timeActs = [
        () => {
            const from = below(SLICES);
            const range = [from, from + 1 + below(SLICES - from)];
            const seconds = range.map((slice) => (slice * SLICE_SECONDS).toFixed(2));
            return doing({ url: { range: seconds.join('-') } }, { range });
        },
        () => {
            const thread = pick(THREADS);
            return doing({ url: { thread: `t ${thread}` } }, { thread });
        },
    ];
    return pick(hasTimes ? [...acts, ...timeActs, timeActs[0]] : acts)();
}

function check(shown, model) {
    const frames = model.shownFrames();
    assert.deepEqual(
        shown.frames.map(({ tooltip, numbers }) => [tooltip, numbers]),
        frames.map((frame) => [model.tooltip(frame), model.numbers(frame)]),
    );
    const full = Math.max(...shown.frames.map(({ width }) => width));
    for (const [index, frame] of model.isDifference ? [] : frames.entries()) {
        const error = Math.abs(shown.frames[index].width - full * model.widthShare(frame));
        assert.ok(!(error > 1), `${frame.name} is ${error} pixels out`);
    }
    assert.equal(shown.matched, model.matched());
    assert.deepEqual(shown.table.sort(), model.table().sort());
    assert.deepEqual(shown.lines.sort(), model.lines().sort());
}

for (let seed = FIRST_SEED; seed <= LAST_SEED; seed++) {
    const kind = KINDS[seed % KINDS.length];
    viewerTest(`every number is right, with seed ${seed}`, async (open) => {
        const chance = makeChance(seed);
        const stacks = randomStacks(chance, kind);
        const text = foldedText(stacks, kind);
        const model = new Model(stacks, kind.flags);
        const url = `${draw(text, ...kind.flags)}#sort=name&table=self`;
        // Wide enough for the lightest frame to be an element of its own.
        const viewer = await open(url, { width: 4000, height: 500 });
        const done = [];
        for (let act = {}; done.length < ACTS; act = randomAct(chance, model, kind)) {
            done.push(act);
            if (act.reload) await viewer.reload();
            const shown = await viewer.evaluate(actAndRead, act);
            try {
                check(shown, model);
            } catch (error) {
                const story = [
                    text,
                    kind.flags.join(' '),
                    JSON.stringify(done),
                    await viewer.url(),
                ];
                assert.fail(`${error.message}\n${story.join('\n')}`);
            }
        }
    });
}
