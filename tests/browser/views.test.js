// Recursion, marks, hiding and differences: the routes on which a number is easily wrong.

import assert from 'node:assert/strict';
import { draw, shell, viewerTest } from './harness.js';

const RECURSIVE = `main;walk 1
main;walk;match;walk 5
main;walk;match;walk;repeat;walk 4
main;walk;match;walk;alloc 10
main;rest 80
`;

viewerTest("a recursive function's callers view has all its own time and callers", async (open) => {
    const viewer = await open(draw(RECURSIVE));
    await viewer.click('#bottom-up');
    await viewer.click('walk');
    await viewer.click('#focus');
    assert.match(
        await viewer.text('numbers'),
        /^total 20 samples .* self 10 samples \(10.00% of all/,
    );
    assert.deepEqual((await viewer.rows()).slice(0, 3), ['alloc', 'walk', 'main match repeat']);
    assert.deepEqual(await viewer.texts('#frames .chosen text'), ['walk']);
});

viewerTest('hiding a caller or a callee takes its stacks from both halves', async (open) => {
    const viewer = await open(`${draw(RECURSIVE)}#at=callees;walk`);
    await viewer.hover('alloc');
    await viewer.press('h');
    assert.equal((await viewer.frame('match')).tooltip, 'match (5 samples, 5.00%)');
    await viewer.hover('match');
    assert.match(await viewer.text('numbers'), /^total 5 samples \(5.00% of all, 50.00% of zoomed/);
    await viewer.press('H');
    await viewer.hover('match');
    await viewer.press('h');
    assert.deepEqual((await viewer.rows()).slice(0, 2), ['walk', 'main repeat']);
    assert.match(await viewer.text('numbers'), /^total 5 samples .* self 5 samples/);
});

viewerTest(
    "bottom-up joins a function's inlined calls, but not the kernel's namesake",
    async (open) => {
        const viewer = await open(draw('a;read 1\nb;read_[i] 2\nc;read_[j] 3\nd;read_[k] 4\n'));
        await viewer.press('b');
        assert.deepEqual(await viewer.rows(), ['c b a d', 'read read', 'all']);
        assert.equal((await viewer.frame('read')).tooltip, 'read (6 samples, 60.00%)');
    },
);

viewerTest('a name is found as it is pasted, and as its label spells it', async (open) => {
    const long = 'std::__detail::_Executor<char const*, true>::_M_dfs';
    const viewer = await open(draw(`[cc1plus+0xa252e0] 8\n[truncated] 2\n${long} 30\nmain 960\n`));
    const shares = {
        '[cc1plus+0xa252e0]': '0.80',
        '[truncated]': '0.20',
        [long]: '3.00',
        '_Executor::_M_dfs': '3.00',
        '_Executor::_M\u2026': '3.00',
        '_Executor::_M_.fs$': '3.00',
        '^[m]': '96.00',
    };
    for (const [text, share] of Object.entries(shares)) {
        await viewer.search(text);
        assert.equal(await viewer.text('matched'), `Matched: ${share}% · 1 frame`, text);
    }
});

/** A difference of two runs in which `same` is 300 of the unit, and `grew` 800 and then 1,650. */
function normalised(heading, unit) {
    const run = (grew) =>
        `<(printf '%s\\n' '${heading}' 'same ${300 * unit}' 'grew ${grew * unit}')`;
    return shell(`pdiff -n ${run(800)} ${run(1650)}`);
}

viewerTest('after pdiff -n, old times are the true ones', async (open) => {
    const difference = normalised('# pflame event="cpu-clock" unit="ns"', 1e6);
    const viewer = await open(draw(difference));
    assert.match(await viewer.text('subtitle'), /^1.1 s before, 1.95 s of CPU time after/);
    await viewer.hover('same');
    assert.match(
        await viewer.text('numbers'),
        /was 300 ms \(unchanged, share -11.89 points of all\)$/,
    );
    await viewer.hover('grew');
    assert.match(
        await viewer.text('numbers'),
        /was 800 ms \(\+106.25%, share \+11.89 points of all\)$/,
    );

    const negated = await open(draw(difference, '--negate'));
    await negated.hover('grew');
    assert.match(await negated.text('numbers'), /first 800 ms \(-51.52%, share -11.89 points/);
});

viewerTest('after pdiff -n, old counts are called scaled', async (open) => {
    const viewer = await open(draw(normalised('# pflame unit="samples"', 1)));
    assert.match(await viewer.text('subtitle'), /^1,949 samples before \(scaled\), 1,950 samples/);
    await viewer.hover('same');
    assert.match(
        await viewer.text('numbers'),
        /was 531 samples, scaled \(share -11.85 points of all\)$/,
    );
});

viewerTest('in a long flame chart, only own time is blank', async (open) => {
    const turns = 'main;a;leaf 1\nmain;b 1\n'.repeat(10000);
    const viewer = await open(draw(`${turns}main 20000\n`, '--flamechart'));
    const main = await viewer.frame('main');
    const covered = await viewer.evaluate(() => {
        const byRow = {};
        for (const path of document.querySelectorAll('#frames path')) {
            for (const [, y, width] of path.getAttribute('d').matchAll(/ ([\d.]+)h([\d.]+)/g))
                byRow[y] = (byRow[y] ?? 0) + Number(width);
        }
        return Object.values(byRow);
    });
    const shares = covered.map((width) => Math.round((100 * width) / main.width));
    assert.deepEqual(shares, [25, 50]);
    await viewer.hover({ x: main.x + main.width / 4, y: main.y - main.height / 2 });
    assert.match(await viewer.text('details'), /^Function: [ab]$/);
});

viewerTest(
    'bottom-up has the callers of the lightest stack, however it is reached',
    async (open) => {
        const url = draw('main;heavy 10000000\nmain;a;b;speck 1\nmain;c;d;speck 2\n');
        const searched = await open(`${url}#at=bottom-up&s=^[ac]$`);
        assert.equal(await searched.text('matched'), 'Matched: 0.00% · 2 frames');
        const zoomed = await open(`${url}#at=bottom-up;speck`);
        assert.deepEqual(await zoomed.rows(), ['main main', 'c a', 'd b', 'speck', 'all']);
        const hidden = await open(`${url}#at=bottom-up&not=bottom-up;speck;b;a`);
        await hidden.hover('heavy');
        await hidden.press('h');
        assert.deepEqual(await hidden.rows(), ['main', 'c', 'd', 'speck', 'all']);
    },
);

viewerTest("a wait's own time is where it waited, not its waker's", async (open) => {
    const stacks = 'app;lock;--;hog_[w];t_[w] 6\napp;lock 1\napp;[unsampled] 3\n';
    const viewer = await open(`${draw(stacks)}#table=self`);
    assert.equal((await viewer.table('functions'))[0], '7 70.00% 7 70.00% lock');
    await viewer.hover('lock');
    assert.match(await viewer.text('numbers'), /^total 7 samples .* self 7 samples/);
    await viewer.hover('t');
    assert.match(await viewer.text('numbers'), /^total 6 samples .* self 0 samples/);
    await viewer.press('b');
    assert.deepEqual(await viewer.rows(), ['app app', 'lock [unsampled]', 'all']);
});
