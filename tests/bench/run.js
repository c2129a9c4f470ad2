// run.js [PART]...: runs the parts of the benchmark that are named, or all of them.

import { availableParallelism, cpus } from 'node:os';
import { browser } from './browser.js';
import { collapse, flame } from './filters.js';
import { gate } from './gate.js';
import { heap } from './heap.js';
import { interpreters } from './interpreters.js';
import { jits } from './jits.js';
import { RUNS, Unavailable } from './measure.js';
import { overhead, record, script } from './recording.js';
import { calls, exports, report } from './reports.js';
import { rotation } from './rotation.js';
import { soak } from './soak.js';
import { stacks } from './stacks.js';
import { stages } from './stages.js';
import { stored } from './stored.js';
import { timeline } from './timeline.js';
import { waits } from './waits.js';

const parts = {
    record,
    script,
    stored,
    stages,
    collapse,
    flame,
    browser,
    timeline,
    stacks,
    interpreters,
    jits,
    overhead,
    heap,
    waits,
    report,
    calls,
    exports,
    gate,
    rotation,
    soak,
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);

const unknown = names.find((name) => !Object.hasOwn(parts, name));
if (unknown) {
    console.error(`bench: no part '${unknown}'; there are ${Object.keys(parts).join(', ')}`);
    process.exit(2);
}

console.log(`${availableParallelism()} CPUs, ${cpus()[0].model}; medians of ${RUNS} runs`);
for (const name of names) {
    console.log(`\n== ${name}`);
    try {
        await parts[name]();
    } catch (error) {
        const isSkip = error instanceof Unavailable;
        console.log(`${isSkip ? 'skipped' : 'FAILED'}: ${error.message}`);
        if (!isSkip) process.exitCode = 1;
    }
}
