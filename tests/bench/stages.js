// The part that shows what each thread of prec and pscript spends on a sample, with workers.

import { once } from 'node:events';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ESLINT, SHOP } from './jits.js';
import { FOLDER, Unavailable, isInstalled, printRow, shell, startShell } from './measure.js';

/** The default on 64 CPUs or more. */
const WORKERS = 32;
const POLL_MS = 20;
/** As fast as two CPUs can bear. A large machine has many more samples for each new address. */
const RATE = 10000;
/** A script that keeps both CPUs busy. */
const twoLoops = (times, command) => `job() { for i in $(seq ${times}); do ${command}; done; }; job & job; wait`;
const CLANG = twoLoops(3, 'clang++ -O2 -c "$ROOT/tests/bench/regex.cc" -o /dev/null');

const RUNTIMES = [
    { name: 'Tomcat', prepare: SHOP.prepare, script: `java ${SHOP.operands.replace(/\d+$/, '100000')}` },
    { name: 'eslint', prepare: ESLINT.prepare, script: twoLoops(4, `node ${ESLINT.operands}`) },
    {
        name: 'eslint with a perf map',
        prepare: ESLINT.prepare,
        script: twoLoops(4, `node --perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null ${ESLINT.operands} & echo /tmp/perf-$!.map >>stages.maps; wait`),
    },
    {
        name: 'Django',
        prepare: "/usr/bin/python3 -c 'import django, gunicorn'",
        script: twoLoops(1, '/usr/bin/python3 -B "$ROOT/tests/bench/interpreted/shop.py" 1500'),
    },
];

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

async function timePrec(title, options, script, output) {
    writeFileSync(join(FOLDER, 'stages.sh'), script);
    const byName = await timeThreads(`prec ${options} -F ${RATE} -- bash stages.sh ${output} 2>stages.log`);
    const samples = countIn(shell('cat stages.log'));
    printThreads(`prec ${options} of ${title}`, byName, samples);
    return samples;
}

async function timePscript(title, data, samples) {
    for (const workers of [1, WORKERS]) {
        const byName = await timeThreads(`pscript -q -j ${workers} ${data} >/dev/null`);
        printThreads(`pscript -j ${workers} of ${title}`, byName, samples);
    }
}

async function timeRuntime({ name, prepare, script }) {
    if (shell(`(${prepare}) >/dev/null 2>&1 || echo lacking`)) {
        console.log(`${name}: skipped, as it is not installed`);
        return;
    }
    for (const workers of [1, WORKERS]) await timePrec(name, `-j ${workers}`, script, '>/dev/null');
}

export async function stages() {
    if (!isInstalled('clang++')) throw new Unavailable('not on PATH: clang++');
    await timePrec('clang', '-j 1', CLANG, '>/dev/null');
    await timePrec('clang', `-j ${WORKERS}`, CLANG, '>/dev/null');
    await timePrec('clang, into pcollapse', `-j ${WORKERS}`, CLANG, '> >(pcollapse -q >/dev/null)');
    await timePscript('that', 'stages.data', await timePrec('clang', `-j ${WORKERS} -o stages.data`, CLANG, ''));
    await timePrec('clang', `-j ${WORKERS} -z -o stages.data`, CLANG, '');
    for (const runtime of RUNTIMES) await timeRuntime(runtime);
    shell('touch stages.maps && xargs -r rm -f <stages.maps && rm stages.{data,data.old,log,maps,sh}');
}
