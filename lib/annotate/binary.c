#include "annotate/binary.h"

#include "profile/symbol_text.h"
#include "runtime/runtime.h"
#include "symbol/demangle.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#define ADVICE "record again, or put a copy of the one that ran in a folder and give --symfs FOLDER"
/* An object is loaded at a multiple of this. */
#define SMALLEST_PAGE (4 * KIB)

#define refuse(binary, ...)                                                                        \
    ((binary)->is_refused = true, error_set(&(binary)->refusal, 0, __VA_ARGS__))

void binary_note_disagreement(struct binary *binary, const char *reason_format, ...)
{
    if (binary->is_refused || binary_is_verified(binary))
        return;
    SCOPED_BUFFER(reason);
    va_list arguments;
    va_start(arguments, reason_format);
    buffer_vprintf(&reason, reason_format, arguments);
    va_end(arguments);
    refuse(binary, "%s: the file here is not the one that ran: %.600s; " ADVICE,
           binary->object->path, buffer_cstr(&reason));
}

/* The file that search_open_object() turned down; or NULL. */
static struct elf_file *open_mismatched(const struct object *object, const char *symfs)
{
    struct str path = object_plain_path(object);
    int fd = symfs ? root_open_regular(NULL, "%s%.*s", symfs, STR_ARG(path)) : -1;
    if (fd < 0 && symfs)
        fd = root_open_regular(NULL, "%s/%.*s", symfs, STR_ARG(str_basename(path)));
    return elf_file_open(fd < 0 ? root_open_regular(NULL, "%.*s", STR_ARG(path)) : fd);
}

static void refuse_mismatched(struct binary *binary, const struct search *search)
{
    struct elf_file *file = open_mismatched(binary->object, search->symfs);
    struct build_id found = file ? elf_file_build_id(file) : (struct build_id){0};
    refuse(binary, "%s: the one that ran has build id %s, but %s has %s; " ADVICE,
           binary->object->path, build_id_text(&binary->build->id).hex,
           file && search->symfs ? file->location : "the file here",
           found.len ? build_id_text(&found).hex : "none");
    elf_file_close(file);
}

static void refuse_unopened(struct binary *binary, const struct search *search)
{
    const struct object *object = binary->object;
    if (object->kind == OBJECT_VDSO)
        refuse(binary,
               "%s: this kernel's is not known to be the one that ran; record here with "
               "prec --srcline",
               object->path);
    else if (object->state == OBJECT_MISMATCHED)
        refuse_mismatched(binary, search);
    else if (object->state == OBJECT_NOT_ELF)
        refuse(binary, "%s: cannot disassemble it, as it is not an ELF file", object->path);
    else
        refuse(binary, "%s: cannot open: %s; " ADVICE, object->path,
               strerror(object->state == OBJECT_FORBIDDEN ? EACCES : ENOENT));
}

/* As pscript does, this takes the user's word for what is under --symfs. */
static void open_unverified(struct binary *binary, const struct search *search)
{
    struct object *object = binary->object;
    struct str path = object_plain_path(object);
    if (search->symfs)
        search_open_object(search, object);
    if (object->state == OBJECT_OPEN ||
        !object_try_file(object, root_open_regular(NULL, "%.*s", STR_ARG(path)), true))
        return;
    uint64_t ran_by_ns = binary->build->ran_by_ns;
    bool is_newer = ran_by_ns && object->files[FOR_NAMING]->stamp.modified_ns > ran_by_ns;
    bool was_deleted = path.len < binary->build->path.len;
    if (is_newer || was_deleted)
        refuse(binary,
               "%s: the samples have no build id for it, and the file here was written after it "
               "ran; record again, or if it is the same, say so with --symfs /",
               object->path);
}

struct binary *binary_create(const struct build *build, const struct search *search)
{
    static const struct name_options options = {.inlines = true,
                                                .lines = true,
                                                .may_download = true,
                                                .open_runtime_table = runtimes_open_table};
    bool is_vdso = str_starts(build->path, STR("[vdso"));
    struct binary *binary = memory_new(struct binary);
    binary->build = build;
    binary->object = object_create(is_vdso ? OBJECT_VDSO : OBJECT_FILE, build->path);
    binary->object->identity.build_id = build->id;
    if (binary_is_verified(binary) || is_vdso)
        search_open_object(search, binary->object);
    else
        open_unverified(binary, search);

    binary->file = binary->object->files[FOR_NAMING];
    if (!binary->file) {
        refuse_unopened(binary, search);
        return binary;
    }
    binary->names = elf_names_create(binary->object, FOR_NAMING, search, &options);
    data_names_read(&binary->data, binary->file, elf_names_debug_file(binary->names));
    return binary;
}

void binary_destroy(struct binary *binary)
{
    if (!binary)
        return;
    data_names_deinit(&binary->data);
    symtab_deinit(&binary->aliases);
    elf_names_destroy(binary->names);
    object_release(binary->object);
    free(binary);
}

/* A call that never returns may end its function, so that the return address is past that. */
static const struct symbol *function_of(struct binary *binary, const struct hit *hit,
                                        uint64_t elf_address)
{
    bool may_be_past = hit->role == HIT_CALLER && (hit->offset || !hit->has_offset);
    return elf_names_function_at(binary->names, elf_address - may_be_past);
}

/* "[app+0x1150]" stands for a function of a stripped object. */
static bool parse_unnamed(struct str name, uint64_t *start)
{
    const char *plus = str_find_last(name, '+');
    struct str rest = plus ? str_between(plus, str_end(name)) : STR("");
    return str_starts(name, STR("[")) && str_take(&rest, STR("+0x")) && str_take_hex(&rest, start);
}

static bool symbol_has_name(const char *symbol, struct str name)
{
    SCOPED_BUFFER(demangled);
    SCOPED_BUFFER(own);
    SCOPED_BUFFER(wanted);
    demangle_add(&demangled, symbol, false);
    name_add_plain(&own, buffer_str(&demangled));
    name_add_plain(&wanted, name);
    return str_equal(buffer_str(&own), buffer_str(&wanted)) || str_equal(str_from(symbol), name);
}

/* Whoever named the samples may have chosen another of the symbols at that address. */
static bool has_alias(struct binary *binary, uint64_t start, struct str name)
{
    struct symtab *all = &binary->aliases;
    if (!all->symbols.count) {
        symtab_add_elf(all, elf_names_debug_file(binary->names), SHT_SYMTAB);
        symtab_add_elf(all, binary->file, SHT_SYMTAB);
        symtab_add_elf(all, binary->file, SHT_DYNSYM);
        array_sort(&all->symbols, array_compare_keys);
    }
    for (size_t i = array_upper_bound(&all->symbols, start);
         i-- > 0 && all->symbols.items[i].start == start;)
        if (symbol_has_name(all->symbols.items[i].name, name))
            return true;
    return false;
}

static bool has_name(struct binary *binary, const struct symbol *function, struct str name)
{
    uint64_t start;
    if (parse_unnamed(name, &start))
        return start == function->start;
    return symbol_has_name(function->name, name) || has_alias(binary, function->start, name);
}

static bool starts_as_told(const struct symbol *function, const struct hit *hit,
                           uint64_t elf_address)
{
    return function && (!hit->has_offset || function->start == elf_address - hit->offset);
}

static bool fits_at(struct binary *binary, const struct hit *hit, uint64_t elf_address)
{
    const struct symbol *function = function_of(binary, hit, elf_address);
    return starts_as_told(function, hit, elf_address) && has_name(binary, function, hit->host);
}

/* For an ELF address that the text gives outright. */
static bool accepts_at(struct binary *binary, const struct hit *hit, uint64_t elf_address)
{
    const struct symbol *function = function_of(binary, hit, elf_address);
    if (binary_is_verified(binary))
        return function;
    uint64_t start;
    bool was_stripped_since = function && !*function->name && !parse_unnamed(hit->host, &start);
    return was_stripped_since ? starts_as_told(function, hit, elf_address)
                              : fits_at(binary, hit, elf_address);
}

/* The text does not say where the object was loaded, so try each page. Returns how many fit. */
static size_t count_load_biases(struct binary *binary, const struct hit *hit)
{
    if (binary->load_bias && fits_at(binary, hit, hit->address - binary->load_bias))
        return 1;
    size_t count = 0;
    uint64_t bias = 0, file_size = elf_file_bytes(binary->file).len;
    array_each (segment, &binary->file->segments) {
        uint64_t first = (hit->address - segment->elf_address) % SMALLEST_PAGE;
        uint64_t size = segment->flags & PF_X ? MIN(segment->size, file_size) : 0;
        for (uint64_t at = first; at < size; at += SMALLEST_PAGE) {
            if (fits_at(binary, hit, segment->elf_address + at)) {
                bias = hit->address - segment->elf_address - at;
                count++;
            }
        }
    }
    binary->load_bias = count == 1 ? bias : 0;
    return count;
}

/* Returns how many addresses it could be. Some versions of perf have no file offsets in chains. */
static size_t find_address(struct binary *binary, const struct hit *hit, uint64_t *elf_address)
{
    bool is_offset = hit->in_chain && elf_file_address_of(binary->file, hit->address, elf_address);
    if (is_offset && accepts_at(binary, hit, *elf_address))
        return 1;
    *elf_address = hit->address;
    if (binary->file->header.e_type == ET_EXEC)
        return is_offset ? fits_at(binary, hit, *elf_address)
                         : accepts_at(binary, hit, *elf_address);
    if (hit->in_chain && hit->address < UINT32_MAX)
        return 0;
    size_t count = count_load_biases(binary, hit);
    *elf_address -= binary->load_bias;
    return count;
}

static uint64_t end_of(const struct binary *binary, const struct symbol *function)
{
    if (function->end > function->start)
        return function->end;
    const struct symtab *symtab = elf_names_functions(binary->names);
    size_t next = array_upper_bound(&symtab->symbols, function->start);
    return next < symtab->symbols.count ? MIN(symtab->symbols.items[next].start, function->limit)
                                        : function->limit;
}

bool binary_locate(struct binary *binary, const struct hit *hit, uint64_t *elf_address,
                   struct extent *function)
{
    if (binary->is_refused)
        return false;
    size_t count = find_address(binary, hit, elf_address);
    if (!count)
        binary_note_disagreement(binary, "it does not have %.*s where the samples do",
                                 STR_ARG(hit->host));
    if (count != 1)
        return false;
    const struct symbol *symbol = function_of(binary, hit, *elf_address);
    *function = (struct extent){symbol->start, end_of(binary, symbol), symbol->name};
    return true;
}

static void add_label(struct buffer *out, const char *symbol, uint64_t offset, bool is_slot)
{
    SCOPED_BUFFER(name);
    demangle_add(&name, symbol, false);
    buffer_add_text(out, " <");
    symbol_add_without_templates(out, buffer_str(&name));
    /* The demangler drops it, and the offset would then seem to be from the hot part. */
    if (str_ends(str_from(symbol), STR(".cold")) && !str_ends(buffer_str(&name), STR(".cold")))
        buffer_add_text(out, ".cold");
    if (offset || !*symbol)
        buffer_printf(out, "+0x%" PRIx64, offset);
    buffer_add_text(out, is_slot ? "@got>" : ">");
}

void binary_add_address_name(struct buffer *out, struct binary *binary, uint64_t elf_address,
                             const struct extent *function)
{
    if (elf_address > function->start && elf_address < function->end) {
        add_label(out, "", elf_address - function->start, false);
        return;
    }
    const struct datum *datum = data_names_find(&binary->data, elf_address);
    if (datum && datum->name) {
        add_label(out, datum->name, elf_address - datum->start, datum->is_slot);
        return;
    }
    uint64_t code = datum ? datum->pointee : elf_address;
    const struct symbol *symbol = elf_names_function_at(binary->names, code);
    if (symbol && *symbol->name)
        add_label(out, symbol->name, code - symbol->start, datum);
}
