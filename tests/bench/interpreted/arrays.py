"""arrays.py ROUNDS: a numpy job, with long native calls and short ones."""
import sys

import numpy


def solve(matrix):
    return numpy.linalg.solve(matrix, matrix[0])


def transform(matrix):
    return numpy.abs(numpy.fft.fft2(matrix))


def rank(matrix):
    return numpy.percentile(matrix, [5, 50, 95], axis=0)


def by_rows(matrix):
    return numpy.apply_along_axis(lambda row: numpy.histogram(row)[0], 1, matrix)


random = numpy.random.default_rng(1)
for _ in range(int(sys.argv[1])):
    noise = random.normal(size=(300, 300))
    for step in solve, transform, rank, by_rows:
        step(noise)
