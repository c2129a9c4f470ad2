/*
 * The functions that the library stands in front of, as X(name, symbol, parameters, arguments,
 * ...).
 */
#pragma once

/* clang-format off */

/* Then the size. */
#define ALLOCATING_FUNCTIONS(X) \
    X(malloc, "malloc", (size_t size), (size), size) \
    X(calloc, "calloc", (size_t count, size_t size), (count, size), product(count, size)) \
    X(aligned_alloc, "aligned_alloc", (size_t align, size_t size), (align, size), size) \
    X(memalign, "memalign", (size_t align, size_t size), (align, size), size) \
    X(valloc, "valloc", (size_t size), (size), size) \
    X(pvalloc, "pvalloc", (size_t size), (size), size) \
    X(mallocx, "mallocx", (size_t size, int flags), (size, flags), size) \
    X(new, "_Znwm", (size_t size), (size), size) \
    X(new_array, "_Znam", (size_t size), (size), size) \
    X(new_nothrow, "_ZnwmRKSt9nothrow_t", (size_t size, void *tag), (size, tag), size) \
    X(new_array_nothrow, "_ZnamRKSt9nothrow_t", (size_t size, void *tag), (size, tag), size) \
    X(new_aligned, "_ZnwmSt11align_val_t", (size_t size, size_t align), (size, align), size) \
    X(new_array_aligned, "_ZnamSt11align_val_t", (size_t size, size_t align), (size, align), size) \
    X(new_aligned_nothrow, "_ZnwmSt11align_val_tRKSt9nothrow_t", \
      (size_t size, size_t align, void *tag), (size, align, tag), size) \
    X(new_array_aligned_nothrow, "_ZnamSt11align_val_tRKSt9nothrow_t", \
      (size_t size, size_t align, void *tag), (size, align, tag), size)

/* Then the new size. */
#define RESIZING_FUNCTIONS(X) \
    X(realloc, "realloc", (void *block, size_t size), (block, size), size) \
    X(reallocarray, "reallocarray", (void *block, size_t count, size_t size), \
      (block, count, size), product(count, size)) \
    X(rallocx, "rallocx", (void *block, size_t size, int flags), (block, size, flags), size)

#define FREEING_FUNCTIONS(X) \
    X(free, "free", (void *block), (block)) \
    X(free_sized, "free_sized", (void *block, size_t size), (block, size)) \
    X(free_aligned_sized, "free_aligned_sized", (void *block, size_t align, size_t size), \
      (block, align, size)) \
    X(dallocx, "dallocx", (void *block, int flags), (block, flags)) \
    X(sdallocx, "sdallocx", (void *block, size_t size, int flags), (block, size, flags)) \
    DELETE_OPERATORS(X, delete, "_ZdlPv") \
    DELETE_OPERATORS(X, delete_array, "_ZdaPv")

#define DELETE_OPERATORS(X, name, stem) \
    X(name, stem, (void *block), (block)) \
    X(name##_sized, stem "m", (void *block, size_t size), (block, size)) \
    X(name##_nothrow, stem "RKSt9nothrow_t", (void *block, void *tag), (block, tag)) \
    X(name##_aligned, stem "St11align_val_t", (void *block, size_t align), (block, align)) \
    X(name##_sized_aligned, stem "mSt11align_val_t", (void *block, size_t size, size_t align), \
      (block, size, align)) \
    X(name##_aligned_nothrow, stem "St11align_val_tRKSt9nothrow_t", \
      (void *block, size_t align, void *tag), (block, align, tag))

#define ALL_FUNCTIONS(X) \
    ALLOCATING_FUNCTIONS(X) RESIZING_FUNCTIONS(X) FREEING_FUNCTIONS(X) \
    X(posix_memalign, "posix_memalign", (void **result, size_t align, size_t size), ())

/* clang-format on */
