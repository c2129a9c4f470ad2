// The graph as part of another page, and in a small window.

import assert from 'node:assert/strict';
import { draw, fixture, viewerTest } from './harness.js';

const bakery = draw(fixture('bakery'));
const TOWER = `${Array.from({ length: 300 }, (_, level) => `f${level}`).join(';')} 1\n`;
const tower = draw(TOWER);

/** Fails unless the frame can be seen without scrolling. */
async function assertInView(viewer, name) {
    const { y, height } = await viewer.frame(name);
    const room = await viewer.box('#scroller');
    assert.ok(y >= room.y && y + height <= room.y + room.height, `${name} is out of view`);
    const page = await viewer.evaluate(() => innerHeight);
    assert.ok(room.y + room.height < page, 'the graph is taller than its window');
}

for (const tag of ['object', 'iframe']) {
    viewerTest(`in an <${tag}> it has the keyboard only after a click`, async (open) => {
        const before = '<input id="field"><script>field.focus()</script>';
        const embed = { tag, attributes: 'width="900" height="500"', before };
        const viewer = await open(bakery, { embed });
        await viewer.settle();
        await viewer.type('bt');
        assert.equal(
            await viewer.host.evaluate(() => document.getElementById('field').value),
            'bt',
        );
        assert.equal((await viewer.rows()).at(-2), 'app');
        await viewer.click('bake');
        await viewer.press('b');
        assert.equal((await viewer.rows()).at(-2), 'knead mix proof bake Slice main');
    });

    viewerTest(`it fills an <${tag}> of a given size`, async (open) => {
        const viewer = await open(tower, {
            embed: { tag, attributes: 'width="700" height="450"' },
        });
        await viewer.settle();
        assert.deepEqual(await viewer.box('#app'), { x: 0, y: 0, width: 700, height: 450 });
        await assertInView(viewer, 'all');
    });
}

for (const attributes of ['', 'width="100%"', 'style="max-width: 800px"']) {
    viewerTest(`an <object ${attributes}> with no height shows every frame`, async (open) => {
        const viewer = await open(bakery, { embed: { tag: 'object', attributes } });
        await viewer.settle();
        for (const name of ['all', 'mix']) await assertInView(viewer, name);
    });
}

for (const attributes of ['hidden', 'sandbox="allow-scripts"', 'hidden sandbox="allow-scripts"']) {
    viewerTest(`it opens at the root in an <iframe ${attributes}>`, async (open) => {
        const embed = { tag: 'iframe', attributes: `${attributes} width="900" height="500"` };
        const viewer = await open(tower, { embed });
        const setHidden = async (hidden) => {
            await viewer.host.evaluate(
                (is) => (document.getElementById('graph').hidden = is),
                hidden,
            );
            await viewer.settle();
        };
        await setHidden(false);
        await viewer.waitFor(() => document.querySelector('#frames rect'));
        await assertInView(viewer, 'all');

        await viewer.click('f3');
        assert.equal(await viewer.text('details'), 'Function: f3');
        await setHidden(true);
        await setHidden(false);
        await viewer.waitFor(() => document.getElementById('scroller').scrollTop > 0);
        await assertInView(viewer, 'f3');
    });
}

viewerTest('an <iframe> of the default size shows frames', async (open) => {
    const viewer = await open(bakery, { embed: { tag: 'iframe' } });
    await viewer.settle();
    for (const name of ['all', 'bake']) await assertInView(viewer, name);
});

viewerTest('where no script may run, the picture opens at its root', async (open) => {
    for (const flags of [[], ['--inverted']]) {
        const url = draw(TOWER, ...flags);
        const embed = { tag: 'iframe', attributes: 'sandbox width="900" height="300"' };
        const { x, y } = await (await open(url, { embed })).frame('all');
        assert.ok(x === 10 && y > 0 && y < 280, `the root is at ${x}, ${y}`);
    }
});
