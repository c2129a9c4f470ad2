// The part that tries pdiff --fail-slower on real jobs: how often it fails the same job, and how
// often it catches and names a slowdown. GATE_POOL sets how many runs of each kind are recorded.

import { join } from 'node:path';
import { ROOT, median, printRow, shell } from './measure.js';

const SOURCES = join(ROOT, 'tests/bench/gate');
const POOL = Math.max(Number(process.env.GATE_POOL) || 15, 10);
const TRIALS = 20;
const RUNS_A_SIDE = 5;
const SLOWDOWN = 0.2;
const CALIBRATIONS = 3;
const PLANTED = /\baudit\b/;

/** Each job takes a number of turns for its function audit(), which is where the slowdown is planted. */
const JOBS = [
    {
        name: 'sqlite',
        prepare: `cc -O2 -g "${SOURCES}/orders.c" -lsqlite3 -o gate/orders`,
        command: (turns) => `gate/orders ${turns}`,
        trialTurns: 400000,
    },
    {
        name: 'node',
        prepare: 'true',
        command: (turns) => `${process.env.NODE ?? 'node'} "${SOURCES}/lint.js" ${turns}`,
        trialTurns: 1500000,
    },
    {
        name: 'java',
        prepare: `javac -d gate "${SOURCES}/Compile.java"`,
        command: (turns) =>
            `${process.env.JAVA ?? 'java'} -cp gate Compile ${turns} "${ROOT}/tests/fixtures/java/Cakes.java" "${SOURCES}/Compile.java"`,
        trialTurns: 10000000,
    },
];

/** Returns the run's time in audit(), and the rest. */
function record(job, turns, file) {
    const folded = shell(`prec -q -- ${job.command(turns)} | pcollapse | tee ${file}`);
    const run = { file, planted: 0, rest: 0 };
    for (const [, stack, weight] of folded.matchAll(/^([^#].*) (\d+)$/gm))
        run[PLANTED.test(stack) ? 'planted' : 'rest'] += Number(weight);
    return run;
}

/** Given a guess, returns a better number of turns for the slowdown. */
function calibrate(job, turns) {
    const runs = Array.from({ length: CALIBRATIONS }, () => record(job, turns, 'gate/calibration.folded'));
    return Math.round((turns * SLOWDOWN) / median(runs.map((run) => run.planted / run.rest)));
}

function recordPool(job) {
    const folder = `gate/${job.name}`;
    shell(`rm -rf ${folder} && mkdir ${folder}`);
    const turns = calibrate(job, calibrate(job, job.trialTurns));
    const pool = { plain: [], slowed: [] };
    for (let run = 0; run < POOL; run++) {
        pool.plain.push(record(job, 0, `${folder}/plain-${run}.folded`));
        pool.slowed.push(record(job, turns, `${folder}/slowed-${run}.folded`));
    }
    return pool;
}

function shuffled(items) {
    const keyed = items.map((item) => ({ item, key: Math.random() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

/** Returns pdiff's messages, the functions that it named, and whether it failed the new runs. */
function judge(oldRuns, newRuns) {
    const files = (runs) => runs.map((run) => run.file).join(' ');
    const text = shell(`rm -rf gate/old gate/new && mkdir gate/old gate/new &&
        ln ${files(oldRuns)} gate/old && ln ${files(newRuns)} gate/new &&
        { pdiff --fail-slower 10% gate/old gate/new 2>&1 >/dev/null || { [ $? = 3 ] && echo FAILED; }; }`);
    const causes = [...text.matchAll(/^pdiff: grew from [^:]*: (.*?)(, called from .*)?$/gm)].map(([, name]) => name);
    return { text, causes, failed: text.endsWith('FAILED\n') };
}

function printTrials({ plain, slowed }) {
    const same = [];
    const slower = [];
    for (let trial = 0; trial < TRIALS; trial++) {
        const drawn = shuffled(plain);
        const oldRuns = drawn.splice(0, RUNS_A_SIDE);
        same.push(judge(oldRuns, drawn.slice(0, RUNS_A_SIDE)));
        slower.push(judge(oldRuns, shuffled(slowed).slice(0, RUNS_A_SIDE)));
    }
    const alarms = same.filter(({ failed }) => failed).length;
    const named = slower.filter(({ failed, causes }) => failed && causes.some((cause) => PLANTED.test(cause)));
    const undecided = same.filter(({ text }) => text.includes('cannot tell'));
    const outOf = (count) => `${count} of ${TRIALS}`;
    printRow('false alarms', outOf(alarms));
    printRow('the same job, but too noisy to tell', outOf(undecided.length));
    printRow('slowdowns caught and named', outOf(named.length));
    printRow('with no other function named', outOf(named.filter(({ causes }) => causes.length === 1).length));
    return alarms <= 1 && named.length >= TRIALS - 1;
}

export function gate() {
    console.log(`At 10%, with ${RUNS_A_SIDE} runs a side. Each of ${TRIALS} trials draws its runs at random from one pool of`);
    console.log(`${POOL} plain and ${POOL} slowed runs, which were recorded in turn, so trials are not independent.`);
    const missed = [];
    for (const job of JOBS) {
        if (shell(`(mkdir -p gate && ${job.prepare}) >/dev/null 2>&1 || echo lacking`)) {
            console.log(`${job.name}: skipped, as it is not installed`);
            continue;
        }
        console.log(job.name);
        const pool = recordPool(job);
        const totals = pool.plain.map((run) => (run.rest + run.planted) / 1e9);
        printRow('CPU time of a plain run', `${Math.min(...totals).toFixed(2)} to ${Math.max(...totals).toFixed(2)} s`);
        const planted = median(pool.slowed.map((run) => run.planted / 1e9)) / median(totals);
        printRow('the planted slowdown', `${(100 * planted).toFixed(1)}%`);
        if (!printTrials(pool)) missed.push(job.name);
    }
    if (missed.length) throw new Error(`over 1 false alarm, or over 1 slowdown missed, for ${missed.join(', ')}`);
}
