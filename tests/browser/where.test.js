// The table of functions, colours by kind and package, and the lines of a function.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { draw, fixture, folder, samplingTest, shell, viewerTest } from './harness.js';

const bakery = draw(fixture('bakery'));

async function functions(viewer) {
    return (await viewer.table('functions')).map((row) => row.split(' ').at(-1)).join(' ');
}

function rowOf(viewer, index) {
    return viewer.box(`#functions tbody tr:nth-child(${index})`);
}

function markedCount(viewer) {
    return viewer.evaluate(
        () => document.getElementById('marks').getAttribute('d').split('M').length - 1,
    );
}

viewerTest('the table is sorted by any column, either way', async (open) => {
    const viewer = await open(bakery);
    await viewer.click('#table');
    assert.equal((await viewer.table('functions'))[0], '400 40.00% 500 50.00% knead');
    assert.equal(await functions(viewer), 'knead mix proof bake main Slice app serve');
    await viewer.click('#by-total');
    assert.equal(await functions(viewer), 'app main bake knead mix serve proof Slice');
    await viewer.click('#by-name');
    assert.equal(await functions(viewer), 'Slice app bake knead main mix proof serve');
    await viewer.press('Enter');
    assert.equal(await functions(viewer), 'serve proof mix main knead bake app Slice');
    await viewer.press('t');
    assert.ok(!(await viewer.isVisible('aside')));
    assert.equal(Math.ceil((await viewer.frame('all')).width), 1180);
});

viewerTest(
    'a row marks its frames, a frame its row, and commands take a chosen row',
    async (open) => {
        const viewer = await open(`${bakery}#table=self`);
        await viewer.hover(await rowOf(viewer, 2));
        assert.equal(await markedCount(viewer), 2);
        await viewer.hover('proof');
        assert.equal(await markedCount(viewer), 0);
        assert.deepEqual(await viewer.texts('#functions .pointed button'), ['proof']);

        await viewer.click(await rowOf(viewer, 2));
        await viewer.click('#focus');
        assert.deepEqual((await viewer.rows()).slice(0, 2), ['mix', 'knead serve']);
        assert.equal((await viewer.table('functions'))[0], '250 100.00% 250 100.00% mix');
    },
);

viewerTest('a chosen function is described, and can be hidden wherever it is', async (open) => {
    const viewer = await open(`${bakery}#table=self&function=mix`);
    assert.equal(await viewer.text('details'), 'Function: mix');
    assert.match(await viewer.text('numbers'), /^total 250 samples .* self 250 samples/);
    await viewer.click('#hide');
    assert.deepEqual((await viewer.rows()).slice(0, 2), ['knead proof Slice', 'bake serve']);
});

viewerTest('rows of one brief name are told apart', async (open) => {
    const viewer = await open(
        `${draw('Tray<A>::fill 4\nTray<B>::fill 3\nrun (a.py) 2\nrun (b.py) 1\n')}#table=self`,
    );
    assert.deepEqual(await viewer.texts('#functions td button'), [
        'Tray::fill<A>',
        'Tray::fill<B>',
        'run (a.py)',
        'run (b.py)',
    ]);
});

viewerTest('the table of a difference puts what grew most first', async (open) => {
    const viewer = await open(`${draw('a;up 10 40\na;down 70 60\na;gone 20 0\n')}#table=self`);
    await viewer.click('#by-self-change');
    assert.deepEqual(await viewer.table('functions'), [
        '40 40.00% +30.00 40 40.00% +30.00 up',
        '0 0.00% +0.00 100 100.00% +0.00 a',
        '60 60.00% -10.00 60 60.00% -10.00 down',
        '0 0.00% -20.00 0 0.00% -20.00 gone',
    ]);
});

viewerTest('a long table says what it leaves out, and a search reaches that', async (open) => {
    const stacks = Array.from({ length: 1500 }, (_, index) => `f${index}x ${index + 1}\n`);
    const viewer = await open(`${draw(stacks.join(''))}#table=self`);
    assert.equal((await viewer.texts('#functions .caption'))[1], '1,300 more; search for them');
    await viewer.search('f7x');
    assert.equal(await functions(viewer), 'f7x');
});

/** For each frame's name, the entry of the legend that has its colour. */
async function groups(viewer) {
    const legend = await viewer.evaluate(() =>
        Array.from(document.querySelectorAll('#legend span'), (entry) => [
            getComputedStyle(entry.firstChild).backgroundColor,
            entry.textContent,
        ]),
    );
    const frames = (await viewer.frames()).filter(({ name }) => name !== 'all');
    return Object.fromEntries(frames.map(({ name, fill }) => [name, new Map(legend).get(fill)]));
}

viewerTest('frames can be coloured by their kind, with a legend', async (open) => {
    const viewer = await open(draw('a;b_[i];c_[k] 1\n[unknown];d_[j];e (e.py) 1\n'));
    const own = await viewer.frames();
    await viewer.click('#colours');
    assert.deepEqual(await groups(viewer), {
        a: 'native',
        b: 'inlined',
        c: 'kernel',
        d: 'JIT or interpreted',
        'e (e.py)': 'JIT or interpreted',
        '[unknown]': 'no name',
    });
    await viewer.press('k', 'k');
    assert.equal(await viewer.text('legend'), '');
    assert.deepEqual(
        (await viewer.frames()).map(({ fill }) => fill),
        own.map(({ fill }) => fill),
    );

    const unmarked = await open(`${bakery}#colour=kind`);
    assert.match(await unmarked.text('legend'), /^native or kernel \(pcollapse --all/);
});

const NONE = 'others, or none';
const PACKAGES = [
    {
        'void std::vector<a::b>::push_back': 'std',
        '<core::Range<u8> as a::Trait>::next': 'core',
        'org.shop.Oven.knead (Oven.java)': 'org.shop',
        'int org.shop.Oven$Door.<init>(long)': 'org.shop',
        'java/util/HashMap:::get': 'java/util',
        'net/http.(*conn).serve': 'net/http',
        'github.com/shop/oven.Knead.func1': 'github.com/shop/oven',
        'runtime.mallocgc': 'runtime',
    },
    {
        'Oven.knead (django/db/oven.py)': 'django',
        'main (app.py)': 'app.py',
        'parse (app/node_modules/@babel/parser/index.js)': '@babel/parser',
        '[libstdc++.so.6+0xd4490]': 'libstdc++.so.6',
        '[cc1plus]': 'cc1plus',
        '[unknown]': NONE,
        'knead.cold': NONE,
        'knead.isra.0': NONE,
        main: NONE,
    },
];

viewerTest('frames can be coloured by their package, in any language', async (open) => {
    for (const packages of PACKAGES) {
        const viewer = await open(
            `${draw(`${Object.keys(packages).join(';')} 1\n`)}#colour=package`,
        );
        assert.deepEqual(await groups(viewer), packages);
    }
});

samplingTest("a real program's hot line comes first, with its text", async (open) => {
    const source = [
        'static volatile unsigned long sink;',
        '__attribute__((noinline)) void work(void) {',
        '\tfor (long i = 0; i < 1000000; i++) sink += i * i; /* <b>warm</b> */',
        '\tfor (long i = 0; i < 5000000; i++) sink += i * i; /* hot */',
        '}',
        'int main(void) { for (int i = 0; i < 200; i++) work(); }',
    ];
    writeFileSync(join(folder, 'oven.c'), source.join('\r\n'));
    const stacks = shell('cc -O1 -g oven.c -o oven; prec -q --srcline -- ./oven | pcollapse');
    const lines = stacks.trim().split('\n').slice(1);
    const weightOf = (pattern) =>
        lines.reduce(
            (sum, line) => sum + (pattern.test(line) ? Number(line.split(' ').at(-1)) : 0),
            0,
        );
    const share = (100 * weightOf(/;work:[^;]*oven.c:4[; ]/)) / weightOf(/;work[:; ]/);

    const viewer = await open(draw(stacks, '--source'));
    assert.equal((await viewer.frames()).filter(({ name }) => name === 'work').length, 1);
    await viewer.click('work');
    const [hot, warm] = await viewer.table('lines');
    assert.ok(hot.endsWith(`% oven.c:4 ${source[3].trim()}`), hot);
    assert.ok(Math.abs(/([\d.]+)% oven/.exec(hot)[1] - share) < 0.006, `${hot} for ${share}`);
    assert.ok(warm.endsWith(`oven.c:3 ${source[2].trim()}`), warm);
    assert.match(
        (await viewer.texts('#lines .around:not([hidden]) div div'))[0],
        /^ *1 +static volatile/,
    );

    const sent = await open(`${draw(stacks)}#function=work`);
    assert.match((await sent.table('lines'))[0], /% oven.c:4$/);
});

viewerTest('a source file that could not be read is named', async (open) => {
    const stacks = `# pflame lines="paths" unit="samples"\nmain:${folder}/gone.c:7 3\nmain 1\n`;
    const viewer = await open(draw(stacks, '--source'));
    await viewer.click('main');
    assert.deepEqual(await viewer.table('lines'), [
        '75.00% 3 75.00% gone.c:7',
        '25.00% 1 25.00% no line',
    ]);
    assert.equal(
        (await viewer.texts('#lines .caption')).at(-1),
        `${folder}/gone.c: No such file or directory`,
    );
});

viewerTest('the table and the details give bytes as sizes', async (open) => {
    const stacks = '# pflame event="heap" unit="bytes"\napp;grow 1200000000\napp 512\n';
    const viewer = await open(`${draw(stacks)}#table=self`);
    assert.deepEqual(await viewer.table('functions'), [
        '1.2 GB 100.00% 1.2 GB 100.00% grow',
        '512 B 0.00% 1.2 GB 100.00% app',
    ]);
    await viewer.hover('app');
    assert.match(await viewer.text('numbers'), /^total 1.2 GB .* self 512 B /);
});
