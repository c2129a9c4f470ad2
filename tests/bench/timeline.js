// The part that measures timelines, on an hour of a server with 16 threads at 997 Hz.

import { join } from 'node:path';
import { timeViewer } from './browser.js';
import { BUILD, Unavailable, isInstalled, megabytes, printRow, shell } from './measure.js';

const SECONDS = 3600;
const GENERATOR = join(BUILD, 'tests/programs/server-samples');
const KIB_PER_MIB = 1024;

/** The hour's folded text, with its timeline. */
const HOUR = 'hour.folded';

const ACTS = [
    { name: 'a range of a minute', goal: 100, fragment: '#range=600-660' },
    { name: 'the next minute', goal: 100, keys: [']'] },
    { name: 'a range of nearly all', goal: 100, fragment: '#range=10-3500' },
    { name: 'a range, with the table', goal: 100, fragment: '#range=900-1200&table=self' },
    { name: 'magnify the strip', keys: ['z'] },
    { name: 'zoom, and light the strip', keys: ['ArrowUp', 'Enter'] },
];

/** Runs it once, as the input is long. The time on the CPU leaves out that of a pipe's writer. */
function printCost(name, command, source = 'true') {
    const report = shell(`${source} | command time -f '%e %U %S %M' -o cost ${command} && cat cost`);
    const [elapsed, user, system, kibibytes] = report.split(' ').map(Number);
    printRow(
        name,
        `${elapsed.toFixed(1).padStart(7)} s`,
        `${(user + system).toFixed(1).padStart(5)} s on the CPU`,
        `${(kibibytes / KIB_PER_MIB).toFixed(0).padStart(5)} MiB`,
    );
}

function printShape() {
    const opening = shell(`grep -m 1 '^# timeline ' ${HOUR}`);
    const items = [...opening.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, value]) => [key, value]);
    const { slices, slice, beat, threads = 'apart' } = Object.fromEntries(items);
    printRow('slices', `${slices} of ${slice} s, threads ${threads}, beats of ${beat} s`);
}

export async function timeline() {
    if (!isInstalled('time')) throw new Unavailable('time is not on PATH');
    const samples = `${GENERATOR} ${SECONDS}`;
    console.log('an hour of 16 threads at 997 Hz, from a pipe; one run each');
    printCost('pcollapse', 'pcollapse -o hour-plain.folded', samples);
    printCost('pcollapse --timeline', `pcollapse --timeline -o ${HOUR}`, samples);
    printCost('reading it back', `pcollapse --from folded --timeline -o hour-again.folded ${HOUR}`);
    shell(`cmp hour-again.folded ${HOUR} && rm hour-again.folded`);

    const period = /period="(\d+)"/.exec(shell(`head -n 1 ${HOUR}`))[1];
    printRow('samples', shell(`awk '{ n += $NF / ${period} } END { printf "%.0f", n }' ${HOUR}`));
    printRow('folded text', megabytes('hour-plain.folded'));
    printRow('folded text with the timeline', megabytes(HOUR));
    printShape();
    printCost('pflame', `pflame -o hour.svg ${HOUR}`);
    await timeViewer('hour.svg', 2000, ACTS);
}
