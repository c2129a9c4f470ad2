// The part that records a messy build machine for minutes, and checks that nothing in prec grows.

import { once } from 'node:events';
import { readFileSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Unavailable, isInstalled, median, printRow, startShell } from './measure.js';

const MINUTES = Number(process.env.SOAK_MINUTES) || 10;
const DESCRIPTOR_LIMIT = 256;
const POLL_MS = 250;
const MIB = 1 << 20;
/** How far a later minute's peak may be above that of the first two, and still count as flat. */
const ALLOWANCE = { heap: 16 * MIB, descriptors: 8, spool: 16 * MIB };
/** A peak follows the worst moment, so a slow creep shows sooner in the median. */
const CREEP_ALLOWANCE = 8 * MIB;
const WHOLE_ALLOWANCE_PERCENT = 1;

/** Files come and go while they are listed. */
function sizeIfSpool(path) {
    try {
        return /\/pflame-\w+ \(deleted\)$/.test(readlinkSync(path)) ? statSync(path).size : 0;
    } catch {
        return 0;
    }
}

function readUsage(pid) {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    const descriptors = readdirSync(`/proc/${pid}/fd`);
    return {
        heap: 1024 * Number(/RssAnon:\s*(\d+)/.exec(status)?.[1] ?? 0),
        descriptors: descriptors.length,
        spool: descriptors.reduce((sum, fd) => sum + sizeIfSpool(`/proc/${pid}/fd/${fd}`), 0),
    };
}

function watchUsage(pid, minutes) {
    const start = performance.now();
    return setInterval(() => {
        const minute = minutes[Math.floor((performance.now() - start) / 60000)];
        if (!minute) return;
        const usage = readUsage(pid);
        for (const [key, value] of Object.entries(usage)) minute[key] = Math.max(minute[key], value);
        minute.heaps.push(usage.heap);
    }, POLL_MS);
}

/** Sorts the samples into minutes by their own times. Returns how many were out of order. */
async function countSamples(stream, minutes) {
    let first, minute, isBrief;
    let latest = 0;
    let disordered = 0;
    for await (const line of createInterface({ input: stream })) {
        const header = line[0] !== '\t' && /^[^#].* (\d+\.\d+): /.exec(line);
        if (header) {
            const time = Number(header[1]);
            first ??= time;
            disordered += time < latest;
            latest = Math.max(latest, time);
            minute = minutes[Math.min(Math.floor((time - first) / 60), minutes.length - 1)];
            isBrief = line.startsWith('conftest');
            minute.samples++;
            minute.brief += isBrief;
        } else if (line.endsWith('[truncated] ([unknown])')) {
            minute.truncated++;
            minute.briefTruncated += isBrief;
        }
    }
    return disordered;
}

const wholePercent = (all, truncated) => (100 * (all - truncated)) / all;

function printMinute(minute, index) {
    const percent = (all, truncated) => `${wholePercent(all, truncated).toFixed(1).padStart(5)}%`;
    printRow(
        `minute ${index + 1}: ${minute.samples} samples`,
        `${(minute.heap / MIB).toFixed(0).padStart(4)} MiB of heap`,
        `(median ${(median(minute.heaps) / MIB).toFixed(0).padStart(3)})`,
        `${String(minute.descriptors).padStart(3)} descriptors`,
        `${(minute.spool / MIB).toFixed(0).padStart(3)} MiB of spool`,
        `${percent(minute.samples, minute.truncated)} whole`,
        `${percent(minute.brief, minute.briefTruncated)} of the deleted programs'`,
    );
}

function judge(minutes) {
    const [first, second] = minutes;
    const last = minutes.at(-1);
    const grown = Object.keys(ALLOWANCE).filter((key) =>
        minutes.some((minute) => minute[key] > Math.max(first[key], second[key]) + ALLOWANCE[key]),
    );
    if (median(last.heaps) > median(second.heaps) + CREEP_ALLOWANCE) grown.push('the median heap');
    if (grown.length) throw new Error(`not flat: ${grown.join(', ')}`);
    const fall =
        wholePercent(first.samples, first.truncated) - wholePercent(last.samples, last.truncated);
    if (!(fall <= WHOLE_ALLOWANCE_PERCENT))
        throw new Error(`whole stacks fell by ${fall.toFixed(1)} points`);
}

export async function soak() {
    if (!isInstalled('node')) throw new Unavailable('not on PATH: node');
    console.log(`${MINUTES} minutes of soak-load under ulimit -n ${DESCRIPTOR_LIMIT}; peaks`);
    const usage = { heap: 0, descriptors: 0, spool: 0 };
    const counts = { samples: 0, truncated: 0, brief: 0, briefTruncated: 0 };
    const emptyMinute = () => ({ ...usage, ...counts, heaps: [] });
    const minutes = Array.from({ length: Math.max(MINUTES, 2) }, emptyMinute);
    const load = `"$ROOT/tests/bench/soak-load" ${60 * minutes.length}`;
    const prec = startShell(`ulimit -n ${DESCRIPTOR_LIMIT} && exec prec -- ${load}`);
    const timer = watchUsage(prec.pid, minutes);
    const exit = once(prec, 'exit').finally(() => clearInterval(timer));
    const disordered = await countSamples(prec.stdout, minutes);
    const [status] = await exit;

    minutes.forEach(printMinute);
    printRow('samples out of time order', disordered);
    if (status !== 0) throw new Error(`prec: exit status ${status}`);
    judge(minutes);
}
