// The benchmark's inputs. Each function returns a file's name, and makes the file if need be.

import { appendFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BUILD, FOLDER, Unavailable, isInstalled, shell } from './measure.js';

export const PERF_RECORD = 'perf record -q -N -m 32M -e cpu-clock';
export const MIX_ROUNDS = 12000;
export const MIX_SECONDS = 8;
export const WIDE_STACKS = 300000;
export const DISTINCT_STACKS = 200000;

const MIX = join(BUILD, 'samples/mix');
const THIS_FILE = fileURLToPath(import.meta.url);

function changedAt(path) {
    return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** `make` writes to the name it is given, so that an interrupted run leaves no input half made. */
function kept(name, source, make) {
    const path = join(FOLDER, name);
    if (changedAt(path) > changedAt(source)) return name;
    console.log(`(making ${name})`);
    rmSync(`${path}.part`, { force: true });
    make(`${name}.part`);
    renameSync(`${path}.part`, path);
    return name;
}

function recording(name, command) {
    return kept(name, MIX, (file) => {
        if (!isInstalled('perf')) throw new Unavailable('perf is not on PATH');
        shell(`${PERF_RECORD} -F 4999 --call-graph dwarf,16384 -o ${file} ${command}`);
    });
}

/** For a fixed time, so that it has 40,000 samples however fast the machine is. */
export function mixRecording(seconds = MIX_SECONDS) {
    const endless = 1e9;
    return recording(`mix-${seconds}s.data`, `sh -c 'timeout ${seconds} mix ${endless}; [ $? = 124 ]'`);
}

export function compilerRecording() {
    return recording('compiler.data', 'g++ -O2 -g -c "$ROOT/samples/mix.cc" -o /dev/null');
}

/** As perf prints it, which every peer reads. */
export function sampleText() {
    const data = mixRecording();
    return kept('mix.txt', join(FOLDER, data), (file) => shell(`perf script -i ${data} >${file}`));
}

/** Park and Miller's generator, since Math.random() takes no seed. */
function seededChance() {
    const modulus = 2 ** 31 - 1;
    let state = 1;
    const fraction = () => (state = (state * 48271) % modulus) / modulus;
    return { fraction, below: (limit) => Math.floor(fraction() * limit) };
}

function writeLines(file, lines) {
    const batch = 10000;
    for (let at = 0; at < lines.length; at += batch) {
        appendFileSync(join(FOLDER, file), lines.slice(at, at + batch).join(''));
    }
}

/** Few distinct stacks, but each frame has an address and offset of its own, as JIT code may. */
export function hostileText() {
    const [samples, depth, functionsPerLevel] = [100000, 16, 2];
    return kept('hostile.txt', THIS_FILE, (file) => {
        const { below } = seededChance();
        const frame = (_, level) => {
            const address = (0x7f0000000000 + below(2 ** 30)).toString(16);
            const name = `Engine::stage_${level}_${level < 10 ? below(functionsPerLevel) : 0}`;
            return `\t    ${address} ${name}+0x${below(2 ** 16).toString(16)} (/opt/app/engine)\n`;
        };
        const sample = (_, index) => {
            const header = `app 4100 ${(100 + index / 1000).toFixed(6)}:    1000000 cpu-clock:\n`;
            return `${header}${Array.from({ length: depth }, frame).join('')}\n`;
        };
        writeLines(file, Array.from({ length: samples }, sample));
    });
}

/** Each stack branches off near the end of an earlier one, and adds three frames on average. */
export function wideProfile(stackCount = WIDE_STACKS) {
    const [nameCount, deepestKept] = [20000, 60];
    return kept(`wide-${stackCount}.folded`, THIS_FILE, (file) => {
        const { below, fraction } = seededChance();
        const names = Array.from({ length: nameCount }, (_, index) => {
            return `module${below(60)}::Type${below(900)}::method_${index}`;
        });
        const stacks = [['app']];
        while (stacks.length <= stackCount) {
            const earlier = stacks[below(stacks.length)];
            const depth = earlier.length - below(Math.min(4, earlier.length));
            const added = Array.from({ length: 1 + below(5) }, () => names[below(nameCount)]);
            stacks.push([...earlier.slice(0, Math.min(depth, deepestKept)), ...added]);
        }
        const paretoCount = () => Math.floor(fraction() ** (-1 / 1.2));
        const lines = stacks.slice(1).map((stack) => `${stack.join(';')} ${paretoCount()}\n`);
        writeLines(file, lines.sort());
    });
}

const [FORK_LEVELS, FORK_CHOICES] = [20, 4];

/** Writes what `textOf` makes of each stack. They fork at every level, so hardly two are alike. */
function writeForkingStacks(file, count, textOf) {
    const batch = 10000;
    const { below } = seededChance();
    const choices = () => Array.from({ length: FORK_LEVELS }, () => below(FORK_CHOICES));
    for (let done = 0; done < count; done += batch) {
        writeLines(file, Array.from({ length: batch }, (_, index) => textOf(choices(), done + index)));
    }
}

export function distinctSamples(count) {
    const frame = (choice, level) => {
        const address = (0x400000 + 64 * (level * FORK_CHOICES + choice)).toString(16);
        return `\t${address} f${level}_${choice}+0x10 (/a)\n`;
    };
    const sample = (choices, index) => {
        const header = `app 7 ${(100 + index / 1000).toFixed(6)}: 1000000 cpu-clock:\n`;
        return `${header}${choices.map(frame).reverse().join('')}\n`;
    };
    return kept(`distinct-${count}.txt`, THIS_FILE, (file) => writeForkingStacks(file, count, sample));
}

export function distinctProfile(count) {
    const line = (choices) => `app;${choices.map((choice, level) => `f${level}_${choice}`).join(';')} 1\n`;
    return kept(`distinct-${count}.folded`, THIS_FILE, (file) => writeForkingStacks(file, count, line));
}

/** Three stacks that have all but their leaves in common. */
export function deepProfile(depth) {
    return kept(`deep-${depth}.folded`, THIS_FILE, (file) => {
        const callers = Array.from({ length: depth - 1 }, (_, level) => `level_${level}`).join(';');
        writeLines(file, ['knead', 'proof', 'bake'].map((leaf) => `app;${callers};${leaf} 1\n`));
    });
}
