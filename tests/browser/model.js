// What the viewer must show, worked out in the plainest way from a list of stacks.
//
// A stack is {names, lines, weight, old, cells}, with its names from the root on. A frame is
// {name, stacks, children}.

const sum = (values) => values.reduce((a, b) => a + b, 0);
export const textOf = (name) => name.replace(/_\[.\]$/, '');
const functionOf = (name) => name.replace(/_\[[ij]\]$/, '');
const functionsOf = (stack) => stack.names.map(functionOf);

/** As printf would, with exact ties to even. */
function percent(part, whole) {
    if (!whole) return '0.00%';
    const hundredths = Math.floor((part * 10000) / whole);
    const twiceRest = 2 * (part * 10000 - hundredths * whole);
    const isUp = twiceRest > whole || (twiceRest === whole && hundredths % 2 === 1);
    return `${((hundredths + isUp) / 100).toFixed(2)}%`;
}

const signed = (part, whole) => (part < 0 ? '-' : '+') + percent(Math.abs(part), whole);

export class Model {
    /** `flags` are those of pflame. */
    constructor(stacks, flags) {
        this.stacks = stacks;
        this.isReversed = flags.includes('--reverse');
        this.isOrdered = flags.includes('--flamechart');
        this.isDifference = flags.includes('--diff');
        this.names = [...new Set(stacks.flatMap(({ names }) => names))].sort();
        this.state = { view: 'all', zoom: [], hidden: [], search: '', range: null, thread: 0 };
    }

    change(changes) {
        this.state = { ...this.state, ...changes };
    }

    isSelecting() {
        return Boolean(this.state.range || this.state.thread);
    }

    selectedWeight({ cells, weight }) {
        if (!this.isSelecting()) return weight;
        const { range, thread } = this.state;
        const isIn = (cell) =>
            (!range || (cell.slice >= range[0] && cell.slice < range[1])) &&
            (!thread || cell.thread === thread);
        return sum(cells.filter(isIn).map((cell) => cell.weight));
    }

    whole() {
        return sum(this.stacks.map((stack) => this.selectedWeight(stack)));
    }

    total(stacks) {
        return sum(this.unhidden(stacks).map((stack) => this.selectedWeight(stack)));
    }

    old(stacks) {
        return sum(this.unhidden(stacks).map((stack) => stack.old));
    }

    unhidden(stacks) {
        return stacks.filter((stack) => !this.state.hidden.includes(stack));
    }

    hasWeight(stacks) {
        return this.total(stacks) + this.old(stacks) > 0;
    }

    /** `runsAt(stack, depth)` says whether the frame at that depth of its path was the running one. */
    grow(name, stacks, pathOf, runsAt, depth = 0) {
        const groups = [];
        const isChart = this.isOrdered && this.state.view === 'all';
        for (const stack of stacks) {
            const next = pathOf(stack)[depth];
            const group = (isChart ? groups.slice(-1) : groups).find((each) => each.name === next);
            if (group) group.stacks.push(stack);
            else groups.push({ name: next, stacks: [stack] });
        }
        const nameAs = this.state.view === 'all' ? (each) => each : functionOf;
        const rank = (group) => this.names.findIndex((each) => nameAs(each) === group.name);
        if (!isChart) groups.sort((a, b) => rank(a) - rank(b));
        const children = groups
            .filter((group) => group.name !== undefined)
            .map((group) => this.grow(group.name, group.stacks, pathOf, runsAt, depth + 1));
        return { name, stacks, children, running: stacks.filter((stack) => runsAt(stack, depth)) };
    }

    /** The root of what is above, and of what is below if anything is. */
    roots() {
        const { view, focus } = this.state;
        if (view !== 'around') {
            const isFromLeaf = (view === 'bottom-up') !== this.isReversed;
            const namesOf = (stack) => (view === 'all' ? [...stack.names] : functionsOf(stack));
            const pathOf = (stack) => (isFromLeaf ? namesOf(stack).reverse() : namesOf(stack));
            const runsAt = (stack, depth) => depth === (isFromLeaf ? 1 : stack.names.length);
            return [this.grow('all', this.stacks, pathOf, runsAt)];
        }
        const stacks = this.stacks.filter((stack) => functionsOf(stack).includes(focus));
        const at = (stack) => functionsOf(stack).lastIndexOf(focus);
        const callees = (stack) => functionsOf(stack).slice(at(stack) + 1);
        const callers = (stack) => functionsOf(stack).slice(0, at(stack)).reverse();
        const sides = [
            this.grow(focus, stacks, callees, (stack, depth) => depth === callees(stack).length),
            this.grow(focus, stacks, callers, (stack, depth) => !depth && !callees(stack).length),
        ];
        return this.isReversed ? sides.reverse() : sides;
    }

    /** Each frame that has weight, with its `row` and its `way`: a side, then indexes of children. */
    allFrames() {
        const frames = [];
        const visit = (frame, way) => {
            if (way.length > 1 && !this.hasWeight(frame.stacks)) return;
            if (way.length > 1 || !way[0])
                frames.push({ ...frame, way, row: (way.length - 1) * (way[0] ? -1 : 1) });
            frame.children.forEach((child, index) => visit(child, [...way, index]));
        };
        this.roots().forEach((root, side) => visit(root, [side]));
        return frames;
    }

    /** Whether `frame` is `base` or is drawn on it. */
    static isWithin(frame, base) {
        return base.way.length < 2 || base.way.every((step, index) => frame.way[index] === step);
    }

    /** If the frame that was zoomed to has no weight now, its nearest caller that has. */
    zoomed() {
        const wanted = { way: this.state.zoom };
        return this.allFrames().findLast((frame) => Model.isWithin(wanted, frame));
    }

    isZoomed() {
        return this.zoomed().way.length > 1 || this.state.view === 'around';
    }

    /** From the top left. */
    shownFrames() {
        const zoomed = this.zoomed();
        return this.allFrames()
            .filter((frame) => Model.isWithin(frame, zoomed) || Model.isWithin(zoomed, frame))
            .sort((a, b) => b.row - a.row);
    }

    points(stacks) {
        return signed(this.total(stacks) - this.old(stacks), this.whole()).slice(0, -1);
    }

    tooltip({ name, stacks }) {
        const [total, whole] = [this.total(stacks), this.whole()];
        let share = name === 'all' && total && total === whole ? '100%' : percent(total, whole);
        if (this.isDifference) share += `; ${this.points(stacks)}%${total ? '' : ', vanished'}`;
        return `${textOf(name)} (${total} samples, ${share})`;
    }

    numbers(frame) {
        const zoomed = this.zoomed();
        const base = this.isZoomed() && Model.isWithin(frame, zoomed) && this.total(zoomed.stacks);
        const figure = (weight) => {
            const ofAll = `${percent(weight, this.whole())} of ${this.wholeInWords()}`;
            return `${weight} samples (${ofAll}${base ? `, ${percent(weight, base)} of zoomed` : ''})`;
        };
        const [total, old] = [this.total(frame.stacks), this.old(frame.stacks)];
        const words = `total ${figure(total)} · self ${figure(this.total(frame.running))}`;
        if (!this.isDifference) return words;
        let growth = total === old ? 'unchanged' : signed(total - old, old);
        if (!total || !old) growth = total ? 'new' : 'vanished';
        return `${words} · was ${old} samples (${growth}, ${this.points(frame.stacks)} points of all)`;
    }

    wholeInWords() {
        return this.isSelecting() ? 'selection' : 'all';
    }

    /** Its share of the zoomed frame's width; not for a difference, where vanished frames take room. */
    widthShare(frame) {
        return Math.min(1, this.total(frame.stacks) / this.total(this.zoomed().stacks));
    }

    isMatch(name) {
        const { search } = this.state;
        const isText = this.names.some((each) => textOf(each).includes(search));
        return isText ? textOf(name).includes(search) : new RegExp(search).test(textOf(name));
    }

    matched() {
        if (!this.state.search) return '';
        const isMatch = (frame) => frame.name !== 'all' && this.isMatch(frame.name);
        const matches = this.allFrames().filter(
            (each) => isMatch(each) && this.hasWeight(each.stacks),
        );
        if (!matches.length) return 'No match';
        const shareOn = (side) => {
            const onSide = matches.filter(({ way }) => way[0] === side || way.length < 2);
            return percent(
                this.total([...new Set(onSide.flatMap((each) => each.stacks))]),
                this.whole(),
            );
        };
        const [above, below] = this.isReversed ? ['callers', 'callees'] : ['callees', 'callers'];
        const isAround = this.state.view === 'around';
        const shares = isAround
            ? `${shareOn(0)} in ${above}, ${shareOn(1)} in ${below}`
            : shareOn(0);
        return `Matched: ${shares} · ${matches.length} frame${matches.length === 1 ? '' : 's'}`;
    }

    /** The rows of the table, each as its cells joined by spaces, in no order. */
    table() {
        const { stacks } = this.zoomed();
        const base = this.isZoomed() ? this.total(stacks) : this.whole();
        const isNarrowed = this.state.search && this.zoomed().way.length < 2;
        const cells = (some) => [
            ...[this.total(some), percent(this.total(some), base)],
            ...(this.isDifference ? [this.points(some)] : []),
        ];
        return [...new Set(this.names.map(functionOf))].flatMap((name) => {
            const having = stacks.filter((stack) => functionsOf(stack).includes(name));
            const running = having.filter((stack) => functionsOf(stack).at(-1) === name);
            const isListed = this.hasWeight(having) && (!isNarrowed || this.isMatch(name));
            return isListed ? [...cells(running), ...cells(having), name].join(' ') : [];
        });
    }

    /** Likewise, the lines of the zoomed frame's function. */
    lines() {
        const { stacks, name } = this.zoomed();
        const linesOf = (stack) =>
            (stack.lines ?? []).filter((_, at) => functionsOf(stack)[at] === functionOf(name));
        const base = this.total(stacks.filter((stack) => linesOf(stack).length));
        return [...new Set(stacks.flatMap(linesOf))].flatMap((line) => {
            const having = stacks.filter((stack) => linesOf(stack).includes(line));
            const running = having.filter(
                (stack) =>
                    functionsOf(stack).at(-1) === functionOf(name) && stack.lines.at(-1) === line,
            );
            const total = this.total(having);
            const figures = [percent(this.total(running), base), total, percent(total, base)];
            return total ? [...figures, line ? `oven.c:${line}` : 'no line'].join(' ') : [];
        });
    }

    zoomTo(frame) {
        this.change({ zoom: frame.way });
    }

    hide(frame) {
        this.change({ hidden: [...this.state.hidden, ...frame.stacks] });
        this.zoomTo(this.zoomed());
    }

    showCallers(frame) {
        const focus = functionOf(frame.name);
        const isShown = this.state.view === 'around' && this.state.focus === focus;
        this.change({ view: isShown ? 'all' : 'around', focus, zoom: [] });
    }
}
