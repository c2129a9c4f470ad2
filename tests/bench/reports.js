// The parts that measure preport, pcalls and pexport.

import { DISTINCT_STACKS, WIDE_STACKS, deepProfile, distinctProfile } from './inputs.js';
import { mixRecording, sampleText, wideProfile } from './inputs.js';
import { Unavailable, megabytes, peakResident, printGrowth, printRow, race, shell } from './measure.js';

const PERF_REPORT_CAP = 120;
const DEEP_FRAMES = 200;
const COPIES = 250000;

/** Makes one read() and one write() for each byte. */
const copyBytes = (count) => `dd if=/dev/zero of=/dev/null bs=1 count=${count} status=none`;

export function report() {
    const data = mixRecording();
    race(`A recording of mix.cc, ${megabytes(data)}, to a table with call graphs`, [
        { name: 'pscript | preport', command: `pscript -i ${data} | preport` },
        {
            name: 'perf report --stdio',
            command: `perf report --stdio -i ${data}`,
            needs: ['perf'],
            cap: PERF_REPORT_CAP,
        },
    ]);

    console.log(`${WIDE_STACKS} stacks that have most of their frames in common`);
    printGrowth((times) => `preport ${wideProfile(times * WIDE_STACKS)}`);
    console.log(`${DISTINCT_STACKS} stacks that fork at every level`);
    printGrowth((times) => `preport ${distinctProfile(times * DISTINCT_STACKS)}`);
    console.log(`Three samples ${DEEP_FRAMES} frames deep`);
    printGrowth((times) => `preport ${deepProfile(times * DEEP_FRAMES)}`);
    for (const times of [1, 10]) {
        shell(`preport ${deepProfile(times * DEEP_FRAMES)} >deep.report`);
        printRow(`${times}x the input, the report's size`, megabytes('deep.report'));
    }
}

function printCost(name, seconds, bareSeconds, count) {
    if (seconds) printRow(name, `${((1e6 * (seconds - bareSeconds)) / count).toFixed(2)} us`);
}

export function calls() {
    if (process.getuid() !== 0) throw new Unavailable('tracing calls needs root');
    const program = copyBytes(COPIES);
    const [ours, bare, theirs] = race(`${2 * COPIES} system calls, to a summary`, [
        {
            name: 'prec --syscalls | pcalls --summary',
            command: `prec --syscalls ${program} | pcalls --summary`,
        },
        { name: 'the bare program', command: program },
        { name: 'perf trace -s', command: `perf trace -s ${program}`, needs: ['perf'] },
    ]);
    printCost('added to a system call', ours, bare, 2 * COPIES);
    printCost('by perf trace', theirs, bare, 2 * COPIES);
    for (const times of [1, 10]) {
        const trace = `<(prec -q --syscalls ${copyBytes(times * COPIES)})`;
        printRow(`pcalls's peak, ${times}x the calls`, peakResident(`pcalls --summary < ${trace}`));
    }

    const [probed] = race(`${COPIES} calls of a probed function, to a table`, [
        {
            name: 'prec --functions | pcalls',
            command: `prec --functions write@libc.so.6 ${program} | pcalls`,
        },
    ]);
    printCost('added to a call', probed, bare, COPIES);
}

export function exports() {
    const text = sampleText();
    const samples = Number(shell(`grep -c cpu-clock ${text}`));
    const formats = ['sqlite', 'pprof'];
    const entries = formats.map((format) => {
        return { name: format, command: `pexport --format ${format} -o exported ${text}` };
    });
    race(`${samples} samples of mix.cc`, entries).forEach((seconds, index) => {
        printRow(`${formats[index]}, samples a second`, (samples / seconds).toFixed(0));
    });
}
