// The part for --heap and --leaks: what they cost, and how far they agree with heaptrack.

import { createInterface } from 'node:readline';
import { printAgreement, toShares } from './agreement.js';
import { Unavailable, isInstalled, printRow, race, shell, startShell } from './measure.js';

/** A site is this many calls in the compiler, as the innermost is mostly xmalloc's. */
const SITE_DEPTH = 2;

function raceOn(title, command) {
    race(title, [
        { name: 'alone', command },
        { name: 'prec --heap, to the SVG', command: `prec -q --heap -- ${command} | pcollapse | pflame` },
        { name: 'prec --leaks, to the SVG', command: `prec -q --leaks -- ${command} | pcollapse | pflame` },
        { name: 'heaptrack --raw', command: `heaptrack --raw -o tracked ${command}`, needs: ['heaptrack'] },
    ]);
}

/** From a profile of the recording, which a busy machine upsets less than it does a race. */
function printCpuCost(command) {
    const profile = shell(`prec -q -- prec -q --heap -- ${command} 2>/dev/null`);
    const times = { program: 0, library: 0, prec: 0 };
    for (const sample of profile.replace(/^#.*\n/gm, '').trim().split('\n\n')) {
        const inProgram = sample.includes('libprec-heap') ? 'library' : 'program';
        times[sample.startsWith('cc1plus ') ? inProgram : 'prec']++;
    }
    const percent = (time) => `${((100 * time) / times.program).toFixed(1)}%`;
    printRow("CPU time, over the compiler's", `${percent(times.library)} in it`, `${percent(times.prec)} in prec`);
}

function add(bytes, offsets, size) {
    const site = offsets.slice(0, SITE_DEPTH).map((offset) => offset.toString(16)).join(' < ');
    bytes.set(site, (bytes.get(site) ?? 0) + size);
}

function ourBytes(command, program) {
    const bytes = new Map();
    for (const sample of shell(`prec -q --heap --no-inline -- ${command}`).split('\n\n')) {
        const frames = sample.split('\n').filter((line) => line.endsWith(`(${program})`));
        const size = /(\d+) heap: $/m.exec(sample)?.[1];
        if (size) add(bytes, frames.map((line) => parseInt(line, 16)), Number(size));
    }
    return bytes;
}

/**
 * Its lines are "m 1 x BIAS START SIZE ..." for the program's segments, "t ADDRESS CALLER" for the
 * frames, which count from 1, and "+ SIZE FRAME ADDRESS" for an allocation.
 */
async function trackedBytes() {
    const frames = [undefined];
    const bytesByFrame = new Map();
    let start, end;
    for await (const line of createInterface(startShell('zstd -dc tracked.raw.zst').stdout)) {
        if (!/^([t+]|m 1 x) /.test(line)) continue;
        const numbers = line.split(' ').slice(1).map((word) => parseInt(word, 16));
        if (line[0] === 't') {
            frames.push({ address: numbers[0], caller: frames[numbers[1]] });
        } else if (line[0] === '+') {
            bytesByFrame.set(numbers[1], (bytesByFrame.get(numbers[1]) ?? 0) + numbers[0]);
        } else {
            const [, , bias, ...segments] = numbers;
            [start, end] = [bias + segments[0], bias + segments.at(-2) + segments.at(-1)];
        }
    }

    const bytes = new Map();
    for (const [index, size] of bytesByFrame) {
        const offsets = [];
        for (let frame = frames[index]; frame && offsets.length < SITE_DEPTH; frame = frame.caller)
            if (frame.address >= start && frame.address < end) offsets.push(frame.address - start);
        add(bytes, offsets, size);
    }
    return bytes;
}

export async function heap() {
    const compiler = shell('realpath "$(g++ -print-prog-name=cc1plus)"').trim();
    const compile = `${compiler} -quiet -O2 mix.ii -o /dev/null`;
    shell('g++ -E "$ROOT/samples/mix.cc" -o mix.ii');
    raceOn('hoard, which only allocates', 'hoard');
    raceOn('g++ compiling mix.cc', compile);
    printCpuCost(compile);
    if (!isInstalled('heaptrack')) throw new Unavailable('not on PATH: heaptrack');

    const [ours, theirs] = [ourBytes(compile, compiler), await trackedBytes()];
    shell('rm tracked.raw.zst');
    const total = (bytes) => `${([...bytes.values()].reduce((a, b) => a + b) / 1e6).toFixed(0)} MB`;
    printRow('allocated, by prec and by heaptrack', total(ours), total(theirs));
    printAgreement(toShares(ours), toShares(theirs), 'bytes');
}
