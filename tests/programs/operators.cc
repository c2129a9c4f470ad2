// operators: each form of new allocates 10 blocks of 1,024 bytes, and half of them are deleted.
// It may be built as a plug-in too.
#include "spin.h"

#include <cstdint>
#include <new>

namespace
{

constexpr std::size_t size = 1024;
constexpr std::align_val_t align{256};
volatile std::size_t too_much = SIZE_MAX / 2;
int handled;

} // namespace

#define FORM(name, allocation, ...)                                                                \
    extern "C" KEEP void name()                                                                    \
    {                                                                                              \
        for (int i = 0; i < 10; i++) {                                                             \
            void *volatile block = allocation;                                                     \
            if (i % 2)                                                                             \
                __VA_ARGS__;                                                                       \
        }                                                                                          \
    }

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)
FORM(form_plain, operator new(size), operator delete(block))
FORM(form_array, operator new[](size), operator delete[](block))
FORM(form_nothrow, operator new(size, std::nothrow), operator delete(block, std::nothrow))
FORM(form_array_nothrow, operator new[](size, std::nothrow), operator delete[](block, std::nothrow))
FORM(form_aligned, operator new(size, align), operator delete(block, align))
FORM(form_array_aligned, operator new[](size, align), operator delete[](block, align))
FORM(form_aligned_nothrow, operator new(size, align, std::nothrow),
                           operator delete(block, align, std::nothrow))
FORM(form_array_aligned_nothrow, operator new[](size, align, std::nothrow),
                                 operator delete[](block, align, std::nothrow))
#if __cpp_sized_deallocation
FORM(form_sized, operator new(size), operator delete(block, size))
FORM(form_array_sized_aligned, operator new[](size, align), operator delete[](block, size, align))
#endif

static bool fails_as_it_should()
{
    std::set_new_handler([] {
        handled++;
        std::set_new_handler(nullptr);
    });
    try {
        void *volatile block = operator new(too_much);
        return !block;
    } catch (const std::bad_alloc &) {
        return handled > 0 && !operator new(too_much, std::nothrow);
    }
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

extern "C" int enter()
{
#ifndef __SANITIZE_ADDRESS__
    if (!fails_as_it_should())
        return 1;
#endif
    form_plain();
    form_array();
    form_nothrow();
    form_array_nothrow();
    form_aligned();
    form_array_aligned();
    form_aligned_nothrow();
    form_array_aligned_nothrow();
#if __cpp_sized_deallocation
    form_sized();
    form_array_sized_aligned();
#endif
    return 0;
}

int main()
{
    return enter();
}
