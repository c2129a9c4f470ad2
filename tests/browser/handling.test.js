// The pointer, the focus, contrast, and a small window.

import assert from 'node:assert/strict';
import { draw, fixture, shell, viewerTest } from './harness.js';

const bakery = draw(fixture('bakery'));
const tower = draw(`${Array.from({ length: 60 }, (_, level) => `f${level}`).join(';')} 1\n`);

viewerTest('a double click zooms once', async (open) => {
    // The first click scrolls another frame under the pointer.
    const viewer = await open(tower);
    await viewer.doubleClick('f20');
    assert.match(await viewer.url(), /;f20$/);
});

viewerTest('Enter works the focused button, though a frame is outlined', async (open) => {
    const viewer = await open(bakery);
    await viewer.evaluate(() => document.getElementById('bottom-up').focus());
    await viewer.hover('bake');
    await viewer.press('Enter');
    assert.match(await viewer.url(), /#at=bottom-up$/);
    await viewer.press('ArrowUp', 'Enter');
    assert.match(await viewer.url(), /#at=bottom-up;knead$/);
});

/** Runs in the page, so that however slow the machine is, the pointer does not rest on the way. */
function sweepUpFrom({ x, y }) {
    const scroller = document.getElementById('scroller');
    const events = [];
    for (let clientY = y; clientY > scroller.getBoundingClientRect().top; clientY -= 8)
        events.push(new MouseEvent('mousemove', { clientX: x, clientY }));
    events.push(new MouseEvent('mouseleave'));
    for (const event of events) {
        Object.defineProperty(event, 'timeStamp', { value: events[0].timeStamp });
    }
    for (const event of events) scroller.dispatchEvent(event);
}

viewerTest('Hide and Copy mean the frame that the pointer left for them', async (open) => {
    const viewer = await open(bakery);
    await viewer.hover('proof');
    await viewer.click('#copy');
    assert.equal(await viewer.clipboard(), 'proof');

    const { x, y } = await viewer.frame('bake');
    await viewer.evaluate(sweepUpFrom, { x: x + 20, y: y + 8 });
    assert.equal(await viewer.text('details'), 'Function: bake');
    await viewer.click('#hide');
    assert.deepEqual(await viewer.rows(), ['Slice mix', 'serve', 'main', 'app', 'all']);
});

viewerTest('commands do not take what a zoom or the wheel puts under the pointer', async (open) => {
    const viewer = await open(tower);
    const { x, y } = await viewer.frame('f20');
    await viewer.click({ x: x + 50, y: y + 5 });
    await viewer.hover({ x: x + 51, y: y + 6 });
    assert.equal(await viewer.text('details'), 'Function: f20');
    await viewer.hover('f25');
    await viewer.evaluate(() =>
        document.getElementById('scroller').dispatchEvent(new WheelEvent('wheel')),
    );
    assert.equal(await viewer.text('details'), 'Function: f20');
});

/** Runs in the page: the text whose contrast with what is behind it is under 4.5. */
function findFaintText() {
    const parse = (colour) => [...colour.match(/[\d.]+/g).map(Number), 1].slice(0, 4);
    const over = ([r, g, b, alpha], behind) =>
        [r, g, b].map((value, at) => value * alpha + behind[at] * (1 - alpha));
    const linear = (value) => (value <= 10 ? value / 3294 : (value / 269 + 0.0521) ** 2.4);
    const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
    const { fill: pageFill } = getComputedStyle(document.getElementById('page'));
    const lastStop = getComputedStyle(document.querySelector('#paper stop + stop')).stopColor;
    const paper = parse(pageFill.startsWith('rgb') ? pageFill : lastStop);
    const behind = (element) => {
        if (element.id === 'app') return paper;
        return over(parse(getComputedStyle(element).backgroundColor), behind(element.parentNode));
    };
    const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
    const elements = [...document.querySelectorAll('#app :not(title)')].filter(hasText);
    const faint = elements.filter((element) => {
        const style = getComputedStyle(element);
        let back = behind(element);
        if (element.closest('#frames, .stretch')) {
            const { fill, fillOpacity } = getComputedStyle(element.previousSibling);
            back = over([...parse(fill).slice(0, 3), Number(fillOpacity)], back);
        }
        const ink = parse(element instanceof SVGElement ? style.fill : style.color);
        const [dark, light] = [ink, back].map(luminance).sort((a, b) => a - b);
        const isSeeThrough = [element, element.parentNode].some(
            (each) => getComputedStyle(each).opacity < 1,
        );
        return isSeeThrough || (light + 0.05) / (dark + 0.05) < 4.5;
    });
    return { checked: elements.length, faint: faint.map((element) => element.textContent) };
}

/** Runs in the page: what reaches past the window, or has more text than it shows. */
function findCutOff() {
    const parts = 'header *, footer *, #strip .bar *, #plots > *, #help, #help *, aside, #scroller';
    return [...document.querySelectorAll(parts)]
        .filter((element) => {
            const { left, top, right, bottom, width } = element.getBoundingClientRect();
            const isOutside = left < 0 || top < 0 || right > innerWidth || bottom > innerHeight;
            const mayScroll = element.matches('#scroller, .lanes, span, kbd');
            const { scrollWidth, clientWidth, scrollHeight, clientHeight } = element;
            const overflows = scrollWidth > clientWidth + 1 || scrollHeight > clientHeight + 1;
            return width > 0 && (isOutside || (overflows && !mayScroll));
        })
        .map((element) => element.outerHTML.slice(0, 200));
}

const HEADING =
    '# pflame command="./oven --loaves 20" event="wall-clock" period="1000000" unit="ns"';
const marked = ['a', 'b', 'c', 'd', 'e', 'f'].flatMap((name) => [
    name,
    `${name}_[k]`,
    `${name}_[j]`,
]);
const difference = shell(
    `pdiff -n <(printf '%s\\n' '${HEADING}' 'app;main;gone 9e11' 'app;main;same 1e11') -`,
    `${HEADING}\napp;main;same 1e11\napp;main;new 123456789012\n`,
);
const timed = shell('"$PROGRAMS/server-samples" 21 | pcollapse --timeline');
const BUSY_PAGES = [
    `${draw(`${marked.join(';')} 1\n`)}#at=all;${marked.join(';').replaceAll('_[j]', '')}&colour=kind`,
    `${draw(`${marked.join(';')} 1\n`, '--colors=red')}#at=all;a;a_[k];gone&table=self&function=a`,
    `${draw(difference)}#at=all;app;main&table=self&s=x`,
    `${draw(timed)}#range=10-12.5&colour=package&s=a`,
    draw(timed, '--flamechart'),
];

for (const colorScheme of ['light', 'dark']) {
    viewerTest(`all text has a contrast of 4.5 on a ${colorScheme} page`, async (open) => {
        for (const url of BUSY_PAGES) {
            const viewer = await open(url, { colorScheme });
            const { checked, faint } = await viewer.evaluate(findFaintText);
            assert.ok(checked > 20);
            assert.deepEqual(faint, [], url);
            await viewer.close();
        }
    });
}

viewerTest('nothing is cut off at 800 by 400', async (open) => {
    for (const url of BUSY_PAGES) {
        const viewer = await open(url, { width: 800, height: 400 });
        assert.deepEqual(await viewer.evaluate(findCutOff), [], url);
        assert.ok((await viewer.box('#scroller')).height >= 96, url);
        await viewer.press('?');
        assert.deepEqual(await viewer.evaluate(findCutOff), [], url);
        await viewer.close();
    }
});
