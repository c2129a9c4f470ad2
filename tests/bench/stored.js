// The part that weighs a recording of prec's, names included, against perf's of the same run.

import { statSync } from 'node:fs';
import { join } from 'node:path';
import { MIX_ROUNDS, PERF_RECORD } from './inputs.js';
import { FOLDER, Unavailable, isInstalled, megabytes, printRow, race, shell } from './measure.js';

const RATE = 1999;
const RECORDINGS = [
    { file: 'ours.data', recorder: `prec -q -F ${RATE}` },
    { file: 'ours-z.data', recorder: `prec -q -F ${RATE} -z` },
    { file: 'dwarf.data', recorder: `${PERF_RECORD} -F ${RATE} --call-graph dwarf,16384` },
];

/** The program waits until all the recorders have attached. */
function recordOneRun() {
    const attach = RECORDINGS.map(({ file, recorder }) => `${recorder} -o ${file} -p $program &`);
    shell(`rm -f ${RECORDINGS.map(({ file }) => file).join(' ')}
        (sleep 2; exec mix ${MIX_ROUNDS} >/dev/null) & program=$!
        ${attach.join('\n')}
        wait`);
}

export function stored() {
    if (!isInstalled('perf')) throw new Unavailable('perf is not on PATH');
    recordOneRun();
    console.log(`one run of mix.cc, recorded three times over at ${RATE} Hz`);
    for (const { file, recorder } of RECORDINGS) {
        const samples = Number(shell(`pscript -q -F period ${file} | grep -vc '^#'`));
        const bytes = statSync(join(FOLDER, file)).size / samples;
        const name = recorder.replace(/ -q .*-F \d+| -q -F \d+/, '');
        printRow(name, megabytes(file), `${samples} samples`, `${bytes.toFixed(0)} bytes a sample`);
    }
    race('reading it, with inlined calls and lines', [
        { name: 'pscript, of prec', command: 'pscript -q --srcline ours.data' },
        { name: 'pscript, of prec -z', command: 'pscript -q --srcline ours-z.data' },
        { name: 'pscript, of perf', command: 'pscript -q --srcline dwarf.data' },
        { name: 'perf script, of perf, with no lines', command: 'perf script -i dwarf.data', cap: 60 },
    ]);
}
