// The parts that measure pcollapse and pflame.

import { DISTINCT_STACKS, WIDE_STACKS } from './inputs.js';
import { distinctSamples, hostileText, sampleText, wideProfile } from './inputs.js';
import { megabytes, peakResident, printGrowth, printRow, race, shell } from './measure.js';

function raceFilters(title, filters, commandOf) {
    const entries = [...filters, 'wc -l'].map((name) => {
        return { name, command: commandOf(name), needs: [name.split(' ')[0]] };
    });
    race(title, entries);
}

export function collapse() {
    const filters = ['pcollapse', 'inferno-collapse-perf', 'stackcollapse-perf.pl'];
    const hostile = hostileText();
    const differing = `${megabytes(hostile)} in which nearly every frame line differs`;
    raceFilters(differing, filters, (filter) => `${filter} ${hostile}`);
    printRow('peak memory', peakResident(`pcollapse ${hostile}`));

    const text = sampleText();
    const samples = `${megabytes(text)} of samples of mix.cc`;
    raceFilters(`${samples}, from a file`, filters, (filter) => `${filter} ${text}`);
    raceFilters(`${samples}, from a pipe`, filters, (filter) => `cat ${text} | ${filter}`);
    printGrowth((times) => `pcollapse < <(cat ${`${text} `.repeat(times)})`);

    console.log(`${DISTINCT_STACKS} samples whose stacks all differ`);
    printGrowth((times) => `pcollapse ${distinctSamples(times * DISTINCT_STACKS)}`);
}

export function flame() {
    const profile = wideProfile();
    const frames = /<profile [^>]*nodes="(\d+)"/.exec(shell(`pflame ${profile} | tee wide.svg`))[1];
    const title = `${megabytes(profile)} of stacks with ${frames} distinct frames`;
    raceFilters(title, ['pflame', 'inferno-flamegraph'], (filter) => `${filter} ${profile}`);
    printRow('peak memory, from a pipe', peakResident(`pflame < <(cat ${profile})`));
    printRow('SVG, with every frame', megabytes('wide.svg'));
    printGrowth((times) => `pflame --max-frames 10000000 ${wideProfile(times * WIDE_STACKS)}`);
}
