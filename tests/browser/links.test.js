// URLs: for the same graph, for one that was made again, and in their first form.

import assert from 'node:assert/strict';
import { draw, drawAt, fixture, viewerTest } from './harness.js';

const bakery = draw(fixture('bakery'));

async function fragment(viewer) {
    return new URL(await viewer.url()).hash;
}

viewerTest(
    'a reload finds the same frame in a graph that was made again, or says not',
    async (open) => {
        const url = draw(fixture('bakery'));
        const viewer = await open(url);
        await viewer.hover('Slice');
        await viewer.press('h');
        await viewer.click('knead');
        assert.equal(
            await fragment(viewer),
            '#at=all;app;main;bake;knead&not=all;app;main;serve;Slice',
        );

        const reloadWith = async (stacks) => {
            drawAt(url, stacks);
            await viewer.reload();
            return [await viewer.text('details'), await viewer.text('notice')];
        };
        const more = `aaa;first 7\napp;main;bake;glaze 9\n${fixture('bakery')}`;
        assert.deepEqual(await reloadWith(more), ['Function: knead', '']);
        assert.deepEqual(await reloadWith('app;main;serve;Slice 1\na;knead 2\nb;knead 3\n'), [
            'Function: knead',
            'knead is not where the link says; this is its widest frame',
        ]);
        assert.deepEqual(await viewer.rows(), ['knead', 'b', 'all']);
        assert.deepEqual(await reloadWith('app;main;other 1\n'), [
            'Function: all',
            'knead is not where the link says · Slice is not where it was hidden',
        ]);
    },
);

viewerTest('long, odd and repeated names have URLs that lead back to them', async (open) => {
    const long = (type) => `Tray<${`${type}, `.repeat(400)}int>::fill`;
    const odd = 'a&b=c #%3B +\u{1f956}';
    const chart = `all;${long('A')} 1\nall;${long('B')};;${odd} 2\nall;x 4\nall;${long('B')};;${odd} 8\n`;
    const viewer = await open(draw(chart, '--flamechart'));
    await viewer.search(odd.slice(0, 3));
    for (const total of [2, 8]) {
        await viewer.press('n');
        assert.ok((await fragment(viewer)).length < 200);
        const copy = await open(await viewer.url());
        assert.equal(await copy.text('details'), `Function: ${odd}`);
        assert.match(await copy.text('numbers'), new RegExp(`^total ${total} samples`));
        assert.equal(await copy.text('notice'), '');
    }
});

// Each of these is what the first release put in the URL, and the rows that it then drew.
const MARKED = 'a;f;x 10\na;g;f 5\nb;f;x 20\nb;f_[i] 15\nb;f_[i];y 3\nb;x 50\n';
const NUMBERED = [
    [fixture('bakery'), 'zoom=4', ['mix', 'knead', 'bake', 'main', 'app', 'all']],
    [fixture('bakery'), 'zoom=3&s=k&case=1&hide=5.6', ['knead', 'bake', 'main', 'app', 'all']],
    [fixture('bakery'), 'zoom=12&up=1&hide=8', ['app', 'main', 'bake', 'knead', 'mix', 'all']],
    [
        fixture('bakery'),
        'up=1&hide-here=1.5&sort=name',
        [
            'app',
            'app main app app',
            'main bake main main',
            'bake app knead serve bake',
            'knead main mix proof',
            'all',
        ],
    ],
    [fixture('bakery'), 'zoom=-5&focus=6', ['mix', 'serve', 'main', 'app']],
    [MARKED, 'zoom=8&up=1', ['b a', 'f', 'x', 'all']],
    [MARKED, 'zoom=2&focus=4', ['y', 'f']],
];

viewerTest('a URL that gives frames by number shows what it did', async (open) => {
    for (const [stacks, hash, rows] of NUMBERED) {
        const viewer = await open(`${draw(stacks)}#${hash}`);
        assert.deepEqual(await viewer.rows(), rows, hash);
        assert.match(await viewer.text('notice'), /^this link gives frames by number/);
        await viewer.close();
    }
    const viewer = await open(`${bakery}#up=1`);
    assert.equal(await viewer.text('notice'), '');
    await viewer.click('mix');
    assert.equal(await fragment(viewer), '#at=bottom-up;mix');
});

viewerTest('nonsense in a URL gives the whole graph and a notice', async (open) => {
    for (const hash of [
        'at=x',
        'at=;',
        'at=callers',
        'at=all;app;;0',
        'at=all;app;;x',
        'range=1-2',
        'not=;;',
    ]) {
        const viewer = await open(`${bakery}#${hash}&table=x&colour=constructor&function=x`);
        assert.equal((await viewer.frames()).length, 10, hash);
        assert.notEqual(await viewer.text('notice'), '', hash);
        await viewer.close();
    }
});

viewerTest('each search is one step back, with or without its Enter', async (open) => {
    const viewer = await open(bakery);
    await viewer.search('knead');
    await viewer.search('proof');
    await viewer.press('/');
    await viewer.type('mix');
    await viewer.press('Enter');
    assert.deepEqual(await viewer.rows(), ['mix', 'knead', 'bake', 'main', 'app', 'all']);
    assert.equal(await viewer.text('matched'), 'Matched: 25.00% · 1 of 2 frames');
    for (const hash of ['#s=proof', '#s=knead', '']) {
        await viewer.back();
        assert.equal(await fragment(viewer), hash);
    }
});
