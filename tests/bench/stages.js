// The part that shows what each thread of prec and pscript spends on a sample, with workers.

import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { Unavailable, isInstalled, printRow, shell, startShell } from './measure.js';

/** The default on 64 CPUs or more. */
const WORKERS = 32;
const POLL_MS = 20;
/** As fast as two CPUs can bear. A large machine has many more samples for each new address. */
const RATE = 10000;
const COMPILES = 3;
const ONE_JOB = `for i in $(seq ${COMPILES}); do
    clang++ -O2 -c "$ROOT/tests/bench/regex.cc" -o /dev/null; done`;
const JOBS = `bash -c 'job() { ${ONE_JOB}; }; job & job; wait'`;

/** Threads come and go while they are listed. */
function readThreads(pid, threads) {
    try {
        for (const tid of readdirSync(`/proc/${pid}/task`)) {
            const read = (file) => readFileSync(`/proc/${pid}/task/${tid}/${file}`, 'utf8');
            threads.set(tid, { name: read('comm').trim(), ns: parseInt(read('schedstat')) });
        }
    } catch {
        return;
    }
}

/** The CPU time of the command's threads, summed by their names. */
async function timeThreads(command) {
    const threads = new Map();
    const child = startShell(`exec ${command}`);
    const timer = setInterval(() => readThreads(child.pid, threads), POLL_MS);
    const [status] = await once(child, 'exit');
    clearInterval(timer);
    if (status !== 0) throw new Error(`${command}: exit status ${status}`);
    const byName = new Map();
    for (const { name, ns } of threads.values()) byName.set(name, (byName.get(name) ?? 0) + ns);
    return byName;
}

function countIn(text) {
    return Number(/(\d+) samples, /.exec(text)[1]);
}

function printThreads(title, byName, samples) {
    console.log(`${title}: ${samples} samples; CPU time for each, where + marks all the workers`);
    for (const [name, ns] of [...byName].sort())
        printRow(name, `${(ns / samples / 1000).toFixed(2).padStart(7)} us`);
}

async function timePrec(title, options, output) {
    const byName = await timeThreads(`prec ${options} -F ${RATE} -- ${JOBS} ${output} 2>stages.log`);
    const samples = countIn(shell('cat stages.log'));
    printThreads(`prec ${options}${title}`, byName, samples);
    return samples;
}

async function timePscript(title, data, samples) {
    for (const workers of [1, WORKERS]) {
        const byName = await timeThreads(`pscript -q -j ${workers} ${data} >/dev/null`);
        printThreads(`pscript -j ${workers} of ${title}`, byName, samples);
    }
}

export async function stages() {
    if (!isInstalled('clang++')) throw new Unavailable('not on PATH: clang++');
    await timePrec('', '-j 1', '>/dev/null');
    await timePrec('', `-j ${WORKERS}`, '>/dev/null');
    await timePrec(' into pcollapse', `-j ${WORKERS}`, '> >(pcollapse -q >/dev/null)');
    await timePscript('that', 'stages.data', await timePrec('', `-j ${WORKERS} -o stages.data`, ''));
    shell('rm stages.data stages.log');
}
