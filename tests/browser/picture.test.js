// What is drawn: with script as without, in any window and theme, from any names.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { draw, fixture, folder, viewerTest } from './harness.js';

const DIFFERENCE = 'app;grew 200 600\napp;shrank 400 200\napp;same 200 200\napp;gone;too 200 0\n';
const CHART = 'main;a 20\nmain 10\nmain;b 30\nmain;a 40\n';
const SIZES = [12345, 99950, 100500, 1005000, 999499, 999500, 1.2e6];
const BYTES = `# pflame unit="bytes"\n${SIZES.map((size) => `app;f${size} ${size}\n`).join('')}`;
const tower = draw(`${Array.from({ length: 300 }, (_, level) => `f${level}`).join(';')} 1\n`);

const CASES = {
    'names and times': [fixture('names')],
    'markup in names': [fixture('xml-escape'), '--inverted', '--height=24', '--fontsize=15'],
    'wide characters': [fixture('utf8-truncation'), '--colors=mem'],
    'bad bytes': [fixture('invalid-utf8'), '--encoding=ISO-8859-1'],
    fractions: [fixture('fractional-counts'), '--factor=3', '--countname=kg'],
    bytes: [BYTES],
    'shares that are ties': ['a 5\nb 15\nc 780\n', '--total=800'],
    '--total': [fixture('bakery'), '--total=4000', '--minwidth=2%'],
    'a difference': [DIFFERENCE],
    'a negated difference': [DIFFERENCE, '--negate', '--total=2000'],
    'a flame chart': [CHART, '--flamechart'],
};

for (const [name, [input, ...flags]] of Object.entries(CASES)) {
    viewerTest(`the viewer draws what the picture does: ${name}`, async (open) => {
        const url = draw(input, ...flags);
        const still = await open(url, { script: false });
        const picture = await still.frames();
        await still.close();
        const viewer = await (await open(url)).frames();
        const words = ({ tooltip, label, fill, isDashed }) => ({ tooltip, label, fill, isDashed });
        assert.ok(picture.length > 3);
        assert.deepEqual(viewer.map(words), picture.map(words));
        for (const [index, { x, width }] of picture.entries()) {
            const error = Math.abs(viewer[index].x - x) + Math.abs(viewer[index].width - width);
            assert.ok(error < 0.1, `${picture[index].name} is ${error} pixels out`);
        }
    });
}

viewerTest('the heading says what was measured', async (open) => {
    const viewer = await open(draw(fixture('names'), '--nametype=Step:'));
    assert.equal(await viewer.evaluate(() => document.title), './oven 20');
    assert.equal(
        await viewer.text('subtitle'),
        '1.6 s of CPU time · cpu-clock · about 1,600 samples',
    );
    await viewer.hover('tick');
    assert.equal(await viewer.text('details'), 'Step: tick');
    assert.equal(
        await viewer.text('numbers'),
        'total 10 ms (0.62% of all) · self 10 ms (0.62% of all)',
    );
});

viewerTest('a difference gives the old weight too, in every view', async (open) => {
    const viewer = await open(draw(DIFFERENCE));
    await viewer.hover('grew');
    assert.match(
        await viewer.text('numbers'),
        /^total 600 .* · was 200 samples \(\+200.00%, \+40.00 points of all\)$/,
    );
    await viewer.press('b');
    await viewer.click('too');
    assert.match(
        await viewer.text('numbers'),
        /^total 0 .* was 200 samples \(vanished, -20.00 points of all\)$/,
    );
});

viewerTest("a flame chart keeps time's order, and its gaps are self time", async (open) => {
    const viewer = await open(draw(CHART, '--flamechart'));
    assert.deepEqual(await viewer.rows(), ['a b a', 'main', 'all']);
    await viewer.hover('main');
    assert.match(await viewer.text('numbers'), /^total 100 samples .* self 10 samples/);
    await viewer.press('f');
    assert.deepEqual(await viewer.rows(), ['a b', 'main']);
    assert.equal((await viewer.frame('a')).tooltip, 'a (60 samples, 60.00%)');
});

viewerTest('the graph says when frames were merged', async (open) => {
    const viewer = await open(draw(fixture('bakery'), '--max-frames=7'));
    assert.equal(await viewer.text('footer'), 'the narrowest 2 frames are merged');
});

viewerTest('it fills the window and keeps the root and controls in view', async (open) => {
    const viewer = await open(tower);
    for (const size of [
        { width: 1200, height: 700 },
        { width: 360, height: 500 },
    ]) {
        await viewer.resize(size.width, size.height);
        const root = await viewer.frame('all');
        const room = await viewer.box('#scroller');
        assert.equal(Math.ceil(root.width), size.width - 20);
        assert.ok(root.y > room.y && root.y + root.height < room.y + room.height);
        for (const id of ['#reset', '#copy', '#search', '#keys', '#numbers']) {
            const { x, y, width, height } = await viewer.box(id);
            assert.ok(x >= 0 && y >= 0 && x + width <= size.width && y + height <= size.height, id);
        }
    }
});

viewerTest('only the rows in view are drawn, and scrolling draws the others', async (open) => {
    const viewer = await open(tower);
    assert.ok((await viewer.rows()).length < 50);
    await viewer.evaluate(() => document.getElementById('scroller').scrollTo(0, 0));
    await viewer.settle();
    const rows = await viewer.rows();
    assert.equal(rows[0], 'f299');
    assert.ok(rows.length < 50);
});

viewerTest('it follows dark mode, unless the background was chosen', async (open) => {
    const theme = async (url, options) => {
        const viewer = await open(url, options);
        return viewer.evaluate(() => {
            const title = getComputedStyle(document.getElementById('title'));
            const ink = document.getElementById('app') ? title.color : title.fill;
            const isPaperDark = getComputedStyle(document.getElementById('page')).fill.startsWith(
                'rgb',
            );
            return { isInkLight: Number(/\d+/.exec(ink)[0]) > 128, isPaperDark };
        });
    };
    const dark = { isInkLight: true, isPaperDark: true };
    const light = { isInkLight: false, isPaperDark: false };
    const url = draw('a 1\n');
    assert.deepEqual(await theme(url, { colorScheme: 'light' }), light);
    assert.deepEqual(await theme(url, { colorScheme: 'dark' }), dark);
    assert.deepEqual(await theme(url, { colorScheme: 'dark', script: false }), dark);
    assert.deepEqual(await theme(draw('a 1\n', '--bgcolors=blue'), { colorScheme: 'dark' }), light);
});

viewerTest('markup in names and options stays text', async (open) => {
    const name = `]]></script><script>alert(1)</script>"'--><image href="x" onerror="alert(2)"/>&`;
    const options = ['title', 'subtitle', 'notes', 'nametype', 'fonttype'];
    const viewer = await open(draw(`${name} 1\n`, ...options.map((key) => `--${key}=${name}`)));
    // Wide enough, in any font, for the details to keep the name whole.
    await viewer.resize(2400, 700);
    await viewer.click(name);
    await viewer.search(name);
    assert.equal(await viewer.text('title'), name);
    assert.equal(await viewer.text('details'), `${name} ${name}`);
    assert.equal(await viewer.text('matched'), 'Matched: 100.00% · 1 of 1 frame');
    assert.equal(await viewer.count('script, image'), 1);
});

viewerTest('--nameattr gives tooltips and links, but no handlers', async (open) => {
    const path = join(folder, 'attributes');
    const target = draw('elsewhere 1\n');
    const lines = [
        `knead\thref=${target}`,
        'proof\ttitle=rest (an hour)\tonclick=alert(1)\thref=javascript:alert(2)',
    ];
    writeFileSync(path, lines.join('\n'));
    const viewer = await open(draw(fixture('bakery'), '--nameattr', path));
    await viewer.click('rest');
    assert.equal(await viewer.text('details'), 'Function: proof');
    await viewer.press('0');
    await viewer.click('knead');
    await viewer.waitForUrl(target);
    assert.deepEqual(await viewer.rows(), ['elsewhere', 'all']);
});
