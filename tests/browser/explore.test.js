// Zoom, search, the views, keys and history.

import assert from 'node:assert/strict';
import { draw, fixture, viewerTest } from './harness.js';

const bakery = draw(fixture('bakery'));
const WHOLE = ['mix', 'knead proof Slice mix', 'bake serve', 'main', 'app', 'all'];
const MATCHED = 'rgb(229, 138, 245)';

async function highlighted(viewer) {
    return (await viewer.frames()).filter(({ fill }) => fill === MATCHED).map(({ name }) => name);
}

viewerTest('the details give total and self, of all and of the zoomed frame', async (open) => {
    const viewer = await open(bakery);
    assert.deepEqual(await viewer.rows(), WHOLE);
    await viewer.hover('knead');
    assert.equal(await viewer.text('details'), 'Function: knead');
    assert.equal(
        await viewer.text('numbers'),
        'total 500 samples (50.00% of all) · self 400 samples (40.00% of all)',
    );

    await viewer.click('bake');
    assert.deepEqual(await viewer.rows(), ['mix', 'knead proof', 'bake', 'main', 'app', 'all']);
    assert.equal((await viewer.frame('bake')).width, (await viewer.frame('all')).width);
    await viewer.hover('knead');
    assert.equal(
        await viewer.text('numbers'),
        'total 500 samples (50.00% of all, 66.67% of zoomed) · ' +
            'self 400 samples (40.00% of all, 53.33% of zoomed)',
    );
    await viewer.hover('main');
    assert.equal(
        await viewer.text('numbers'),
        'total 1,000 samples (100.00% of all) · self 50 samples (5.00% of all)',
    );
    await viewer.click('all');
    assert.deepEqual(await viewer.rows(), WHOLE);
});

viewerTest('zoom reveals frames that were too narrow, and search counts them', async (open) => {
    const viewer = await open(draw('wide 99000\nthin;rest 999\nthin;speck 1\n'));
    assert.deepEqual(await viewer.rows(), ['rest', 'thin wide', 'all']);
    await viewer.search('speck|rest');
    assert.equal(await viewer.text('matched'), 'Matched: 1.00% · 2 frames');
    await viewer.press('n', 'n');
    assert.deepEqual(await viewer.rows(), ['speck', 'thin', 'all']);
});

viewerTest('search counts a stack once, and steps through the matches', async (open) => {
    const viewer = await open(bakery);
    await viewer.search('^(knead|mix)$');
    assert.deepEqual(await highlighted(viewer), ['mix', 'knead', 'mix']);
    assert.equal(await viewer.text('matched'), 'Matched: 65.00% · 3 frames');
    const steps = [
        ['n', 1, 500],
        ['n', 2, 100],
        ['n', 3, 150],
        ['n', 1, 500],
        ['N', 3, 150],
    ];
    for (const [key, position, total] of steps) {
        await viewer.press(key);
        assert.equal(await viewer.text('matched'), `Matched: 65.00% · ${position} of 3 frames`);
        assert.match(await viewer.text('numbers'), new RegExp(`^total ${total} samples`));
    }
    await viewer.press('Escape', 'Escape');
    assert.deepEqual(await highlighted(viewer), []);
    assert.deepEqual(await viewer.rows(), WHOLE);
});

viewerTest('search has a case switch, and takes a name as it is written', async (open) => {
    const viewer = await open(draw('Slice 1\nslice 3\nit::operator++ 4\nf(int) 2\n'));
    await viewer.search('slice');
    assert.equal(await viewer.text('matched'), 'Matched: 40.00% · 2 frames');
    await viewer.click('#case');
    assert.equal(await viewer.text('matched'), 'Matched: 30.00% · 1 frame');
    const results = {
        'operator++': 'Matched: 40.00% · 1 frame',
        'f(int)': 'Matched: 20.00% · 1 frame',
        absent: 'No match',
        '(open': 'Not a regular expression',
    };
    for (const [text, result] of Object.entries(results)) {
        await viewer.search(text);
        assert.equal(await viewer.text('matched'), result);
    }
});

viewerTest('bottom-up starts from the running functions, widest first', async (open) => {
    const viewer = await open(bakery);
    await viewer.click('#bottom-up');
    assert.deepEqual((await viewer.rows()).slice(-2), ['knead mix proof bake Slice main', 'all']);
    await viewer.press('s');
    assert.equal((await viewer.rows()).at(-2), 'Slice bake knead main mix proof');
    await viewer.click('mix');
    assert.match(await viewer.text('numbers'), /^total 250 samples .* self 250 samples/);
    assert.equal((await viewer.rows()).at(-3), 'knead serve');
    assert.equal((await viewer.frame('serve')).tooltip, 'serve (150 samples, 15.00%)');
});

viewerTest("a function's callers and callees are merged, recursion once", async (open) => {
    const viewer = await open(draw('a;f;x 10\na;f;f;y 5\nb;f;x 20\nb;f_[i] 15\nb;x 50\n'));
    await viewer.hover('f');
    await viewer.press('f');
    assert.deepEqual(await viewer.rows(), ['x y', 'f', 'a b f', 'a']);
    assert.equal(await viewer.text('footer'), 'callees above, callers below');
    assert.match(await viewer.text('numbers'), /^total 50 samples \(50.00% .* self 15 samples/);
    assert.equal((await viewer.frame('x')).tooltip, 'x (30 samples, 30.00%)');
    await viewer.search('^[ax]');
    assert.equal(
        await viewer.text('matched'),
        'Matched: 30.00% in callees, 15.00% in callers · 3 frames',
    );
    await viewer.click('b');
    assert.deepEqual(await viewer.rows(), ['f', 'b']);
    assert.match(await viewer.text('numbers'), /^total 35 samples/);
});

viewerTest('with --reverse, self and the callers are still the true ones', async (open) => {
    const viewer = await open(draw(fixture('bakery'), '--reverse'));
    await viewer.search('knead');
    await viewer.press('n');
    assert.match(await viewer.text('numbers'), /^total 400 samples .* self 400 samples/);
    await viewer.press('f');
    assert.deepEqual(await viewer.rows(), ['app', 'main', 'bake', 'knead', 'mix']);
    assert.match(await viewer.text('numbers'), /^total 500 samples .* self 400 samples/);
    assert.equal(await viewer.text('footer'), 'callers above, callees below · stacks are reversed');
});

viewerTest('a hidden subtree leaves every view, until it is shown again', async (open) => {
    const viewer = await open(bakery);
    await viewer.click('knead');
    await viewer.click('#hide');
    assert.deepEqual(await viewer.rows(), ['proof', 'bake', 'main', 'app', 'all']);
    assert.match(await viewer.text('numbers'), /^total 250 samples \(25.00% of all/);
    assert.equal(await viewer.text('footer'), '1 hidden');
    await viewer.press('b');
    assert.equal((await viewer.rows()).at(-2), 'mix proof bake Slice main');
    await viewer.hover('proof');
    await viewer.press('h');
    assert.equal((await viewer.rows()).at(-2), 'mix bake Slice main');
    await viewer.press('H');
    assert.equal((await viewer.rows()).at(-2), 'knead mix proof bake Slice main');
    await viewer.click('#reset');
    assert.deepEqual(await viewer.rows(), WHOLE);
    await viewer.press('s');
    assert.equal((await viewer.rows())[1], 'knead proof mix Slice');
});

viewerTest('the whole name is copied, or selected if there is no clipboard', async (open) => {
    const name = `Tray<${'Bun, '.repeat(60)}Roll>::fill`;
    const viewer = await open(draw(`${name} 1\n`));
    await viewer.click(name);
    assert.equal(await viewer.text('details'), 'Function: Tray::fill');
    await viewer.press('c');
    await viewer.waitFor(() => /copied/.test(document.getElementById('footer').textContent));
    assert.equal(await viewer.clipboard(), name);

    await viewer.evaluate(() => delete Navigator.prototype.clipboard);
    await viewer.click('#copy');
    assert.equal(await viewer.evaluate(() => getSelection().toString().trim()), name);
});

viewerTest('the keyboard reaches every frame, and ? lists the keys', async (open) => {
    const viewer = await open(bakery);
    await viewer.press('ArrowUp', 'ArrowUp', 'ArrowUp', 'ArrowRight');
    assert.equal(await viewer.text('details'), 'Function: serve');
    await viewer.press('ArrowUp', 'ArrowLeft', 'Enter');
    assert.deepEqual(await viewer.rows(), ['Slice', 'serve', 'main', 'app', 'all']);
    await viewer.press('u');
    assert.equal((await viewer.rows())[0], 'Slice mix');
    await viewer.press('ArrowDown', 'Enter');
    assert.equal(await viewer.text('details'), 'Function: main');

    await viewer.press('?');
    assert.ok(await viewer.isVisible('#help'));
    const keys = await viewer.texts('#help kbd');
    assert.equal(
        keys.join(' '),
        'Enter u Backspace 0 b f h H s c t k / i N n Left Right Up Down Escape ?',
    );
    await viewer.press('Escape');
    assert.ok(!(await viewer.isVisible('#help')));
});

viewerTest('the URL holds the view, and Back undoes each step', async (open) => {
    const viewer = await open(bakery);
    await viewer.hover('Slice');
    await viewer.press('h', 'b');
    await viewer.click('mix');
    const unsearched = await viewer.rows();
    await viewer.press('/', 's', 'e', 'r', 'Enter');
    const rows = await viewer.rows();

    const copy = await open(await viewer.url());
    assert.deepEqual(await copy.rows(), rows);
    assert.equal(await copy.text('matched'), 'Matched: 15.00% · 1 of 1 frame');

    await viewer.back();
    assert.equal(await viewer.text('matched'), '');
    assert.deepEqual(await viewer.rows(), unsearched);
    for (let step = 0; step < 3; step++) await viewer.back();
    assert.deepEqual(await viewer.rows(), WHOLE);
});

viewerTest("a stale URL shows the whole graph, and flamegraph.pl's ?s= searches", async (open) => {
    const stale = await open(`${bakery}#zoom=-3&focus=999&hide=999.x.-1&hide-here=1e9&sort=x`);
    assert.deepEqual(await stale.rows(), WHOLE);
    const searched = await open(`${bakery}?s=proof`);
    assert.equal(await searched.text('matched'), 'Matched: 15.00% · 1 frame');
});

viewerTest('a one-sample leaf among a million frames is found and zoomed to', async (open) => {
    const lines = ['m77;f123;needle 1\n'];
    for (let index = 0; index < 250000; index++) {
        lines.push(`m${index % 500};f${Math.floor(index / 500)};a;b;c 4\n`);
    }
    const viewer = await open(draw(lines.join('')));
    const elements = await viewer.count('*');
    assert.ok(elements < 2000, `${elements} elements`);
    await viewer.search('^c$');
    assert.equal(await viewer.text('matched'), 'Matched: 100.00% · 250,000 frames');
    await viewer.search('needle');
    assert.equal(await viewer.count('#frames path[fill="#e58af5"]'), 1);
    await viewer.press('n');
    assert.equal(await viewer.text('matched'), 'Matched: 0.00% · 1 of 1 frame');
    assert.deepEqual(await viewer.rows(), ['needle', 'f123', 'm77', 'all']);
    assert.match(
        await viewer.text('numbers'),
        /^total 1 samples \(0.00% of all, 100.00% of zoomed/,
    );
});
