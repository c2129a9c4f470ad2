// The parts that measure prec and pscript.

import { availableParallelism } from 'node:os';
import { MIX_SECONDS, PERF_RECORD, compilerRecording, mixRecording } from './inputs.js';
import { RUNS, median, megabytes, printRow, race, shell } from './measure.js';
import { peakHeap, printGrowth } from './measure.js';

const INFERNO = 'inferno-collapse-perf | inferno-flamegraph';
const PERF_AND_INFERNO = ['perf', ...INFERNO.split(' | ')];
const PERF_SCRIPT_CAP = 60;

export function record() {
    for (const program of ['split 20', 'mix 3000']) {
        const perf = `${PERF_RECORD} -F 997 --call-graph dwarf,32768 -o record.data ${program}`;
        race(`${program} to SVG, both at 997 Hz with 32 KiB of stack`, [
            { name: 'the bare program', command: program },
            { name: 'prec | pcollapse | pflame', command: `prec ${program} | pcollapse | pflame` },
            {
                name: 'perf record; perf script | inferno',
                command: `${perf} && perf script -i record.data | ${INFERNO} && rm record.data`,
                needs: PERF_AND_INFERNO,
            },
        ]);
    }
}

function raceToSvg(title, data) {
    race(`${title}, ${megabytes(data)}, to SVG`, [
        {
            name: 'pscript | pcollapse | pflame',
            command: `pscript -i ${data} | pcollapse | pflame`,
        },
        {
            name: 'perf script | inferno',
            command: `perf script -i ${data} | ${INFERNO}`,
            needs: PERF_AND_INFERNO,
            cap: PERF_SCRIPT_CAP,
        },
        {
            name: 'samply import --save-only (JSON, no SVG)',
            command: `samply import --save-only -o samply.json ${data}`,
            needs: ['samply'],
        },
        { name: 'wc -l', command: `wc -l ${data}` },
    ]);
}

export async function script() {
    raceToSvg('A recording of mix.cc', mixRecording());
    const commandOf = (times) => `pscript -i ${mixRecording((times * MIX_SECONDS) / 10)}`;
    printGrowth(commandOf);
    for (const times of [1, 10])
        printRow(`${times}x the input, without mapped files`, await peakHeap(commandOf(times)));
    raceToSvg('A recording of g++ compiling mix.cc', compilerRecording());
}

/** The shell's `time` counts children too, so prec's own time is the difference of two. */
function recordBuild(jobs) {
    const timed = (command, file) => `TIMEFORMAT="%R %U %S"; { time ${command} 2>&3; } 2>${file}`;
    const build = timed(`make -s -j${jobs} -C "$ROOT" BUILD="$PWD/parallel"`, 'build.time');
    const prec = timed(`prec --no-inline -- bash -c '${build}' >build.txt`, 'all.time');
    const times = shell(`exec 3>&2; rm -rf parallel; ${prec} && cat build.time all.time`);
    const [wall, user, system, , allUser, allSystem] = times.split(/\s+/).map(Number);
    const closing = shell(`grep '^# totals' build.txt && rm -r build.txt parallel`);
    const [, samples, lost] = /samples = (\d+), lost = (\d+)/.exec(closing).map(Number);
    const cpu = user + system;
    return { cpu, busy: cpu / wall, own: allUser + allSystem - cpu, samples, lost };
}

export function overhead() {
    const jobs = 2 * availableParallelism();
    console.log(`prec --no-inline on make -j${jobs} of this project`);
    const runs = Array.from({ length: RUNS }, () => recordBuild(jobs));
    const middle = (figureOf) => median(runs.map(figureOf)).toFixed(2).padStart(7);
    const sum = (key) => runs.reduce((total, run) => total + run[key], 0);
    const busy = `${middle((run) => run.busy)} CPUs busy`;
    printRow("the build's CPU time", `${middle((run) => run.cpu)} s`, busy);
    const share = `${middle((run) => (100 * run.own) / run.cpu)}% of that`;
    printRow("prec's own", `${middle((run) => run.own)} s`, share);
    printRow('samples lost, in all runs', `${sum('lost')} of ${sum('lost') + sum('samples')}`);
}
