/*
 * A small ReadyToRun image for x86-64. Its one section has the same addresses as file offsets.
 *
 *   function  method
 *   0         Shop.Oven::Bake, which has a frame but no frame pointer
 *   1         its finally block
 *   2         Shop.Oven+Tray`1::Load, for int[,]
 *   3         a generic method of another assembly
 *   4         Shop.Oven::Cool, which only jumps through a register
 */
#pragma once

#include "base/buffer.h"

enum {
    MADE_FUNCTIONS = 5,
    MADE_FUNCTION_SIZE = 16,
    MADE_CODE = 0x600
};

static inline void put_at(struct buffer *out, size_t offset, struct str bytes)
{
    if (out->len < offset + bytes.len)
        buffer_fill(out, 0, offset + bytes.len - out->len);
    memcpy(out->bytes + offset, bytes.ptr, bytes.len);
}

#define ITEMS(type, ...)                                                                           \
    ((struct str){(const char *)(const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})})

static inline void put_metadata(struct buffer *out, size_t at)
{
    enum {
        TABLES = 0x80,
        STRINGS = 0x100
    };
    /* Where each is in the heap below. */
    enum {
        SHOP = 1,
        OVEN = 6,
        TRAY = 11,
        BAKE = 18,
        COOL = 23,
        LOAD = 28
    };
    put_at(out, at, STR("BSJB\1\0\1\0\0\0\0\0\4\0\0\0v4\0\0\0\0\2\0"));
    put_at(out, at + 24, ITEMS(uint32_t, TABLES, STRINGS - TABLES, '#' | '~' << 8, STRINGS, 0x40));
    put_at(out, at + 44, STR("#Strings"));
    /* Which tables there are, and their numbers of rows: types, methods and nestings. */
    put_at(out, at + TABLES, ITEMS(uint32_t, 0, 2, 1 << 2 | 1 << 6, 1 << 9, 0, 0, 2, 3, 1));
    put_at(out, at + TABLES + 36,
           ITEMS(uint16_t, 0, 0, OVEN, SHOP, 0, 1, 1, 0, 0, TRAY, 0, 0, 1, 3));
    put_at(out, at + TABLES + 64,
           ITEMS(uint16_t, 0, 0, 0, 0, BAKE, 0, 1, 0, 0, 0, 0, COOL, 0, 1, 0, 0, 0, 0, LOAD, 0, 1));
    put_at(out, at + TABLES + 106, ITEMS(uint16_t, 2, 1));
    put_at(out, at + STRINGS, STR("\0Shop\0Oven\0Tray`1\0Bake\0Cool\0Load\0"));
}

/* A number below 128 in these tables is one byte, of twice its value. */
static inline void put_entry_points(struct buffer *out, size_t plain, size_t generic)
{
    /* Two items in one block: three nodes with a low child alone, one with both, and the items. */
    put_at(out, plain, ITEMS(uint8_t, 2 * (2 << 2), 1, 2, 2, 2, 2 * (2 << 2 | 3), 0, 2 * (4 << 1)));
    /* One bucket of two items. */
    put_at(out, generic, ITEMS(uint8_t, 0, 2, 6, 0, 2 * 3, 0, 2 * 13));
    put_at(out, generic + 7,
           ITEMS(uint8_t, 0x40, 0x15, 0x12, 2 << 2, 1, 0x14, 0x08, 2, 0, 0, 3, 2 * (2 << 1)));
    put_at(out, generic + 19, ITEMS(uint8_t, 0x80, 0x84, 1, 1, 1, 0x3e, 2 * (3 << 1)));
}

static inline void make_assembly(struct buffer *out)
{
    enum {
        PE = 0x40,
        OPTIONAL = PE + 24,
        OPTIONAL_SIZE = 240,
        CLI = 0x200,
        NATIVE = 0x280,
        TABLE = 0x300,
        PLAIN = 0x380,
        GENERIC = 0x3c0,
        METADATA = 0x400,
        END = MADE_CODE + MADE_FUNCTIONS * MADE_FUNCTION_SIZE + 16
    };
    put_at(out, END - 1, STR("\0"));
    put_at(out, 0, STR("MZ"));
    put_at(out, 0x3c,
           ITEMS(uint32_t, PE, 'P' | 'E' << 8, 0xfd1d | 1 << 16, 0, 0, 0, OPTIONAL_SIZE));
    put_at(out, OPTIONAL + 224, ITEMS(uint32_t, CLI, 72));
    put_at(out, OPTIONAL + OPTIONAL_SIZE + 8, ITEMS(uint32_t, END - CLI, CLI, END - CLI, CLI));
    put_at(out, CLI + 8, ITEMS(uint32_t, METADATA, MADE_CODE - METADATA));
    put_at(out, CLI + 64, ITEMS(uint32_t, NATIVE, TABLE - NATIVE));
    put_at(out, NATIVE, STR("RTR"));
    put_at(out, NATIVE + 12,
           ITEMS(uint32_t, 3, 102, TABLE, 12 * MADE_FUNCTIONS, 103, PLAIN, 8, 109, GENERIC, 26));
    for (size_t i = 0; i < MADE_FUNCTIONS; i++) {
        uint32_t start = (uint32_t)(MADE_CODE + i * MADE_FUNCTION_SIZE);
        put_at(out, TABLE + 12 * i, ITEMS(uint32_t, start, start + MADE_FUNCTION_SIZE));
    }
    put_entry_points(out, PLAIN, GENERIC);
    put_metadata(out, METADATA);
    /* push %rbx; sub $16,%rsp; call *%rdi; add $16,%rsp; pop %rbx; ret */
    put_at(out, MADE_CODE, STR("\x53\x48\x83\xec\x10\xff\xd7\x48\x83\xc4\x10\x5b\xc3"));
    /* push %rdx; pop %rdx; jmp *%rax */
    put_at(out, MADE_CODE + 4 * MADE_FUNCTION_SIZE, STR("\x52\x5a\xff\xe0"));
}
