// The part that rotates an hour's worth of samples, and checks that prec and its files stay bounded.

import { once } from 'node:events';
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { FOLDER, printRow, shell, startShell } from './measure.js';

/** An hour of one CPU at the default rate. */
const SAMPLES = Number(process.env.ROTATION_SAMPLES) || 3600000;
const FREQUENCY = 20000;
/** As many as an hour has minutes, but for prec's least interval. */
const FILES = 60;
const SHORTEST_INTERVAL_MS = 100;
const KEPT_FILES = 5;
const STAGES = 6;
/** Debug info is still being loaded in these. */
const EARLY_STAGES = 2;
const POLL_MS = 50;
const MIB = 1 << 20;
/** How far a later stage's peak may be above that of the early ones, and still count as flat. */
const ALLOWANCE = { heap: 16 * MIB, descriptors: 8 };
const RING = join(FOLDER, 'ring');

function readUsage(pid) {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    const sizeOf = (name) => statSync(join(RING, name), { throwIfNoEntry: false })?.size ?? 0;
    const names = readdirSync(RING);
    return {
        heap: 1024 * Number(/RssAnon:\s*(\d+)/.exec(status)?.[1] ?? 0),
        descriptors: readdirSync(`/proc/${pid}/fd`).length,
        files: names.length,
        disk: names.reduce((sum, name) => sum + sizeOf(name), 0),
    };
}

function printStage(stage, index) {
    printRow(
        `part ${index + 1} of ${STAGES}`,
        `${(stage.heap / MIB).toFixed(0).padStart(4)} MiB of heap`,
        `${String(stage.descriptors).padStart(3)} descriptors`,
        `${(stage.disk / MIB).toFixed(1).padStart(5)} MiB in ${stage.files} files`,
    );
}

function judge(stages) {
    const early = (key) => Math.max(...stages.slice(0, EARLY_STAGES).map((stage) => stage[key]));
    const grown = Object.keys(ALLOWANCE).filter((key) =>
        stages.some((stage) => stage[key] > early(key) + ALLOWANCE[key]),
    );
    if (grown.length) throw new Error(`not flat: ${grown.join(', ')}`);
    const left = readdirSync(RING);
    if (left.length !== KEPT_FILES) throw new Error(`${left.length} files are left`);
    for (const name of left) shell(`pscript ring/${name} >/dev/null`);
}

export async function rotation() {
    const limit = Number(readFileSync('/proc/sys/kernel/perf_event_max_sample_rate', 'utf8'));
    const frequency = Math.min(FREQUENCY, limit);
    const runMs = (1000 * SAMPLES) / frequency;
    const intervalMs = Math.max(Math.round(runMs / FILES), SHORTEST_INTERVAL_MS);
    const options =
        `-F ${frequency} --call-graph dwarf,4096 ` +
        `--switch-output=${intervalMs}ms --switch-max-files ${KEPT_FILES}`;
    console.log(`prec ${options}; peaks`);
    shell('rm -rf ring && mkdir ring');

    // A round of split takes 100 ms of CPU time, and each process runs ten.
    const load = `for i in $(seq ${Math.ceil(runMs / 1000)}); do split 10; done >/dev/null`;
    const prec = startShell(`exec prec ${options} -o ring/data -- sh -c '${load}'`);
    const readings = [];
    const timer = setInterval(() => readings.push(readUsage(prec.pid)), POLL_MS);
    const [status] = await once(prec, 'exit').finally(() => clearInterval(timer));
    if (status !== 0) throw new Error(`prec: exit status ${status}`);

    const stages = Array.from({ length: STAGES }, () => ({}));
    readings.forEach((reading, index) => {
        const stage = stages[Math.floor((index * STAGES) / readings.length)];
        for (const [key, value] of Object.entries(reading))
            stage[key] = Math.max(stage[key] ?? 0, value);
    });
    stages.forEach(printStage);
    judge(stages);
}
