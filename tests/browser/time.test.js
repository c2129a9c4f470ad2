// The strip, the heat map, and flame charts with lanes.

import assert from 'node:assert/strict';
import { draw, samplingTest, shell, viewerTest } from './harness.js';

const MS = 1e6;
const START = 100;
const OPENING = `# producer : prec 0.1.0
# clock : time = ${START}, date = 2026-03-01T13:30:05Z
`;

/** Samples text, 10 ms apart in each thread. `leafAt(ms, tid)` names what ran, if anything did. */
function samples(seconds, tids, leafAt) {
    const text = [OPENING];
    for (let ms = 0; ms < seconds * 1000; ms += 10) {
        for (const tid of tids.filter((each) => leafAt(ms, each))) {
            const header = `app 1/${tid} ${(START + ms / 1000).toFixed(6)}: ${10 * MS} cpu-clock:`;
            text.push(`${header}\n\t1 ${leafAt(ms, tid)} (/app)\n\t2 main (/app)\n\n`);
        }
    }
    return text.join('');
}

const fold = (text) => shell('pcollapse -q --timeline', text);

// Thread 7 loads for 2 s and then serves. Thread 8 saves from 4 s to 5 s. Thread 9 is hardly there.
const PHASES = samples(10, [7, 8, 9], (ms, tid) => {
    if (tid === 7) return ms < 2000 ? 'load' : 'serve';
    return tid === 8 ? ms >= 4000 && ms < 5000 && 'save' : ms === 0 && 'tick';
});
const phases = draw(fold(PHASES));

/** The point on the strip, in the row of that element, at which a run of `length` is at `seconds`. */
async function pointAt(viewer, seconds, length, row = '#overview') {
    const { x, width } = await viewer.box('#overview .activity');
    const { y, height } = await viewer.box(row);
    return { x: Math.round(x + (width * seconds) / length), y: y + height - 4 };
}

/** The seconds from which and to which something is lit. */
async function litTimes(viewer, length, within = '#overview') {
    const [all, lit] = await viewer.evaluate((selector) => {
        const tops = (path) => {
            const steps = [...path.getAttribute('d').matchAll(/H([\d.]+)V/g)];
            return steps.map(([, x]) => Number(x));
        };
        const { x, width } = document.querySelector('#overview .activity').getBBox();
        return [[x, width], tops(document.querySelector(`${selector} .lit`))];
    }, within);
    return lit.slice(0, 2).map((x) => (length * (x - all[0])) / all[1]);
}

async function selectedRange(viewer) {
    const range = new URLSearchParams(new URL(await viewer.url()).hash.slice(1)).get('range');
    return range?.split('-').map(Number);
}

function assertNear(values, expected, slack) {
    const isNear = expected.every((value, index) => Math.abs(values[index] - value) <= slack);
    assert.ok(isNear, `${values} for ${expected}`);
}

viewerTest(
    'the strip has an axis, the time of day, and a lane for each busy thread',
    async (open) => {
        const viewer = await open(phases);
        assert.deepEqual((await viewer.texts('#overview .axis text')).slice(0, 4), [
            '0 s',
            '13:30:05',
            '1 s',
            '13:30:06',
        ]);
        assert.ok((await viewer.texts('#overview > text')).includes('2026-03-01 UTC'));
        assert.deepEqual(await viewer.texts('#lanes text'), ['app 7', 'app 8']);
        assert.equal(await viewer.count('#heat'), 0);
        await viewer.hover(await pointAt(viewer, 4.5, 10, '#lanes'));
        assert.match(
            await viewer.text('details'),
            /^app 8 · 4\.\d+ s · 2026-03-01 13:30:09\.\d+ UTC$/,
        );
    },
);

viewerTest('the graph, the search and the table follow a drag, which is one step', async (open) => {
    const viewer = await open(`${phases}#table=self&s=save`);
    const [from, to] = [await pointAt(viewer, 5.5, 10), await pointAt(viewer, 3.5, 10)];
    await viewer.drag(from, to, async () => {
        assert.deepEqual(await viewer.rows(), ['save serve', 'main', 'app', 'all']);
    });
    const [start, end] = await selectedRange(viewer);
    assertNear([start, end], [3.5, 5.5], 0.03);
    const serving = Math.ceil(end * 100 - 1e-6) - Math.ceil(start * 100 - 1e-6);
    const share = `${((100 * 100) / (100 + serving)).toFixed(2)}%`;
    assert.equal((await viewer.frame('save')).tooltip, `save (1 s, ${share})`);
    assert.equal(await viewer.text('matched'), `Matched: ${share} · 1 frame`);
    assert.deepEqual(await viewer.table('functions'), [`1 s ${share} 1 s ${share} save`]);

    await viewer.back();
    assert.equal(await selectedRange(viewer), undefined);
    await viewer.forward();
    await viewer.click(from);
    assert.equal(await selectedRange(viewer), undefined);
});

viewerTest('keys move and magnify the range, and a label selects its thread', async (open) => {
    const viewer = await open(`${phases}#range=3-4&at=all;app;main;save`);
    assert.equal(await viewer.text('notice'), 'save has no weight in what is shown');
    assert.equal(await viewer.text('range'), '3 s to 4 s (1 s) · 13:30:08.000 UTC · weight 1 s');
    await viewer.press(']', 'z');
    assert.match(
        await viewer.text('numbers'),
        /^total 1 s \(50.00% of selection, 100.00% of zoomed/,
    );
    assert.deepEqual((await viewer.texts('#overview .axis text')).slice(0, 4), [
        '4 s',
        '13:30:09.000',
        '4.1 s',
        '13:30:09.100',
    ]);

    await viewer.press(']');
    assert.equal((await viewer.texts('#overview .axis text'))[0], '5 s');

    await viewer.press('0');
    await viewer.click(await viewer.box('#lanes text'));
    assert.deepEqual(await viewer.rows(), ['load serve', 'main', 'app', 'all']);
    await viewer.click('#whole-run');
    assert.equal((await viewer.frame('all')).tooltip, 'all (11 s, 100%)');
});

viewerTest('the command that the range advises selects the same samples', async (open) => {
    const viewer = await open(`${phases}#range=1.505-4.505`);
    const advice = await viewer.evaluate(() => document.getElementById('range').title);
    const narrowed = await open(draw(shell(`${advice.split(': ')[1]} -q | pcollapse -q`, PHASES)));
    const tooltips = async (each) => (await each.frames()).map(({ tooltip }) => tooltip);
    assert.equal((await tooltips(viewer)).length, 6);
    assert.deepEqual(await tooltips(narrowed), await tooltips(viewer));
});

viewerTest('pointing at a frame or a function lights up when it ran', async (open) => {
    const viewer = await open(`${phases}#table=self`);
    assert.deepEqual(await litTimes(viewer, 10), []);
    await viewer.hover('save');
    assertNear((await litTimes(viewer, 10)).slice(0, 1), [4], 0.05);
    await viewer.hover(await viewer.box('#functions tbody tr'));
    assertNear((await litTimes(viewer, 10, '#lanes')).slice(0, 1), [2], 0.05);
});

viewerTest('the strip shows the time between long waits', async (open) => {
    const wait = (end, ms) =>
        `app 1/7 ${START + end}.000000: ${ms * MS} off-cpu:\n\t1 nap (/app)\n\n`;
    const viewer = await open(`${draw(fold(OPENING + wait(4, 4000) + wait(10, 4000)))}#s=nap`);
    assertNear(await litTimes(viewer, 10), [0, 4], 0.05);
});

viewerTest(
    'a chart opens at its busiest lane, and no thin tower pushes that away',
    async (open) => {
        const tower = Array.from({ length: 200 }, (_, level) => `f${level}`).join(' (/app)\n\t1 ');
        const leafAt = (ms, tid) => (tid === 20 ? ms < 8000 && 'serve' : ms === 500 && tower);
        const tids = Array.from({ length: 20 }, (_, index) => index + 10);
        const viewer = await open(draw(fold(samples(10, tids, leafAt)), '--flamechart'));
        assert.equal((await viewer.frame('serve')).tooltip, 'serve (8 s, 97.68%)');
        assert.ok(
            (await viewer.texts('#times > text')).includes('app 10 (zoom in for 190 more rows)'),
        );
    },
);

viewerTest('a thread that is often preempted has labels all the same', async (open) => {
    const leafAt = (ms) => ms % 100 < 50 && 'serve';
    const viewer = await open(draw(fold(samples(10, [7], leafAt)), '--flamechart'));
    assert.deepEqual(await viewer.texts('.stretch'), ['app', 'main', 'serve']);
});

viewerTest('a wait spans its interval', async (open) => {
    const wait = `${OPENING}app 1/7 ${START + 6}.000000: ${4000 * MS} off-cpu:\n\t1 nap (/app)\n\n`;
    const viewer = await open(`${draw(fold(wait))}#range=1-1.5`);
    assert.equal((await viewer.frame('nap')).tooltip, 'nap (500 ms, 100.00%)');
});

viewerTest(
    'a spike in each second is a line in the heat map, and can be selected there',
    async (open) => {
        const isSpike = (ms) => ms % 1000 >= 400 && ms % 1000 < 480;
        const leafAt = (ms, tid) => (tid === 7 ? 'serve' : isSpike(ms) && 'collect');
        const viewer = await open(draw(fold(samples(300, [7, 8], leafAt))), { height: 900 });
        const hotRows = await viewer.evaluate(() => {
            const canvas = document.getElementById('heat');
            const { data } = canvas
                .getContext('2d')
                .getImageData(0, 0, canvas.width, canvas.height);
            const counts = {};
            for (let pixel = 0; pixel < data.length / 4; pixel++) {
                const row = Math.floor(pixel / canvas.width);
                if (data[4 * pixel + 3] > 128) counts[row] = (counts[row] ?? 0) + 1;
            }
            return counts;
        });
        assert.deepEqual(hotRows, { 10: 300, 11: 300 });

        const { x, y, width, height } = await viewer.box('#heat');
        const at = (fraction) => ({ x: x + (width * 100.6) / 300, y: y + height * fraction });
        await viewer.drag(at(0.4), at(0.6));
        assertNear(await selectedRange(viewer), [100.4, 100.6], 0.021);
        assert.deepEqual((await viewer.rows())[0], 'collect serve');
    },
);

viewerTest('a flame chart has an axis, and a lane for each thread', async (open) => {
    for (const flags of [[], ['--inverted']]) {
        const viewer = await open(draw(fold(PHASES), '--flamechart', ...flags));
        assert.deepEqual((await viewer.texts('#times > text')).sort(), ['app 7', 'app 8', 'app 9']);
        const place = async (name, [start, end]) => {
            const { x, width } = await viewer.frame(name);
            return [x, x + width].map((edge) => start + ((end - start) * (edge - 10)) / 1180);
        };
        assertNear(await place('load', [0, 10]), [0, 2], 0.03);
        assertNear(await place('serve', [0, 10]), [2, 10], 0.03);
        assertNear(await place('save', [0, 10]), [4, 5], 0.03);
        assert.ok((await viewer.frame('serve')).y < (await viewer.frame('save')).y);
        assert.equal((await viewer.frame('serve')).tooltip, 'serve (8 s, 72.66%)');

        await viewer.click('save');
        assert.equal((await viewer.texts('#times .axis text'))[0], '4 s');
        assertNear(await place('serve', [4, 5]), [4, 5], 0.01);
        await viewer.press('b');
        assert.deepEqual((await viewer.rows()).at(flags.length ? 1 : -2), 'serve load save');
    }
});

let recorded;

samplingTest(
    "a real server's one stall is selected on the strip, and has its true width",
    async (open) => {
        recorded ??= shell('prec -q -- "$PROGRAMS/stalling-server" 30');
        const folded = fold(recorded);
        const [, start, slice, slices] = /^# timeline time="(.*?)".* slice="(.*?)" slices="(.*?)"/m
            .exec(folded)
            .map(Number);
        const taken = recorded.split('\n\n').flatMap((sample) => {
            const header = /^\S.* (\d+\.\d+): +(\d+) \S+: *$/m.exec(sample);
            if (!header) return [];
            return {
                time: header[1] - start,
                ms: header[2] / MS,
                stalls: sample.includes('rebuild_index'),
            };
        });
        const sumOf = (some) => some.reduce((sum, { ms }) => sum + ms, 0);
        const stall = taken.filter(({ stalls }) => stalls);

        const viewer = await open(draw(folded));
        assert.equal(
            (await viewer.texts('#lanes text')).filter((text) => text.startsWith('worker')).length,
            4,
        );
        await viewer.search('rebuild_index');
        assertNear(await litTimes(viewer, slice * slices), [stall[0].time], 0.06);
        const ends = [stall[0].time - 0.06, stall.at(-1).time + 0.06];
        await viewer.drag(
            ...(await Promise.all(ends.map((end) => pointAt(viewer, end, slice * slices)))),
        );

        const [from, to] = await selectedRange(viewer);
        const share = sumOf(stall) / sumOf(taken.filter(({ time }) => time >= from && time < to));
        const [frame, all] = [await viewer.frame('rebuild_index'), await viewer.frame('all')];
        assert.match(frame.tooltip, new RegExp(`\\(${sumOf(stall).toFixed(0)} ms, `));
        assertNear([frame.width / all.width], [share], 0.01);
        assertNear([sumOf(stall)], [200], 40);
    },
);
