#include "symbol/kernel_names.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/scan.h"
#include "symbol/kallsyms_access.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define RUNNING_KALLSYMS "/proc/kallsyms"
/* kallsyms gives no sizes. Further than this from a symbol is code that it does not list. */
#define LARGEST_FUNCTION (256 * KIB)

struct kernel_names {
    struct buffer kallsyms; /* the text, with each name and module terminated in place */
    struct symtab symbols;
    struct object *image; /* that `vmlinux` reads */
    struct elf_names *vmlinux;
    uint64_t shift; /* from a recorded address to one in the source of names (KASLR) */
};

struct build_id kernel_running_build_id(void)
{
    SCOPED_BUFFER(notes);
    struct cursor cursor = {0};
    if (file_read(AT_FDCWD, &notes, "/sys/kernel/notes"))
        cursor = cursor_over(buffer_str(&notes));
    while (cursor.rest.len) {
        Elf64_Nhdr note;
        cursor_copy(&cursor, &note, sizeof note);
        struct str owner = cursor_text(&cursor, roundup(note.n_namesz, sizeof(uint32_t)));
        struct str contents = cursor_bytes(&cursor, roundup(note.n_descsz, sizeof(uint32_t)));
        if (note.n_type == NT_GNU_BUILD_ID && str_equal(owner, STR("GNU")))
            return build_id_from(str_head(contents, note.n_descsz));
    }
    return (struct build_id){0};
}

/* ffffffff81000000 T _text */
static uint64_t address_in_kallsyms(struct str text, const char *symbol)
{
    while (text.len) {
        struct str line = scan_take_until(&text, '\n');
        uint64_t address;
        if (str_take_hex(&line, &address) &&
            str_equal(str_trim(str_skip(line, 3)), str_from(symbol)))
            return address;
    }
    return 0;
}

uint64_t kernel_running_text_address(void)
{
    SCOPED_BUFFER(text);
    SCOPED_FD fd = open(RUNNING_KALLSYMS, O_RDONLY | O_CLOEXEC);
    /* It is near the top, and the kernel takes a long time to print the rest. */
    for (ssize_t done; (done = read(fd, buffer_reserve(&text, 64 * KIB), 64 * KIB)) > 0;) {
        text.len += (size_t)done;
        if (str_find(str_skip(buffer_str(&text), text.len - MIN(text.len, 64 * KIB)),
                     STR(" _text\n")))
            break;
    }
    return address_in_kallsyms(buffer_str(&text), "_text");
}

/* ffffffffc0a01000 t nft_do_chain<TAB>[nf_tables] */
static void add_kallsyms_line(struct kernel_names *names, struct str line)
{
    uint64_t address;
    if (!str_take_hex(&line, &address) || !address || line.len < sizeof " T x" - 1 ||
        !char_is_one_of(line.ptr[1], "TtWw"))
        return;
    char type = line.ptr[1];
    struct str module = str_trim_right(str_skip(line, sizeof " T " - 1));
    struct str name = scan_take_until(&module, '\t');
    if (name.ptr[0] == '$')
        return;
    /*
     * The module follows the name's NUL. Without one, that is the next line, which starts in hex.
     */
    *(char *)str_end(name) = '\0';
    if (module.len)
        *(char *)str_end(module) = '\0';
    bool marks_end = str_equal(name, STR("_etext")) || str_equal(name, STR("_einittext"));
    uint8_t binding = type == 'T' ? STB_GLOBAL : type == 't' ? STB_LOCAL : STB_WEAK;
    array_push(&names->symbols.symbols,
               (struct symbol){address, address, address + (marks_end ? 0 : LARGEST_FUNCTION),
                               name.ptr, binding});
}

/* Takes over `fd`, which may be -1. */
static bool read_kallsyms(struct kernel_names *names, const struct object *kernel, int fd)
{
    names->kallsyms.len = 0;
    bool ok = fd >= 0 && file_read_rest(fd, &names->kallsyms);
    file_close(&fd);
    if (!ok)
        return false;
    buffer_add_char(&names->kallsyms, '\n');
    struct str text = {buffer_cstr(&names->kallsyms), names->kallsyms.len};
    uint64_t anchor = kernel->anchor_address ? address_in_kallsyms(text, kernel->anchor_symbol) : 0;
    names->shift = anchor ? anchor - kernel->anchor_address : 0;
    while (text.len)
        add_kallsyms_line(names, scan_take_until(&text, '\n'));
    symtab_finish(&names->symbols);
    return names->symbols.symbols.count > 0;
}

static uint64_t address_in_elf(const struct elf_file *file, const char *wanted)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(file, ".symtab", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (name && strcmp(name, wanted) == 0)
            return symbol.st_value;
    }
    return 0;
}

/* Takes over `fd`, which may be -1. */
static bool read_vmlinux(struct kernel_names *names, const struct object *kernel,
                         const struct search *search, const struct name_options *options, int fd)
{
    struct object *image = object_create(OBJECT_KERNEL, str_from(kernel->path));
    image->identity = kernel->identity;
    if (!object_try_file(image, fd, true)) {
        object_release(image);
        return false;
    }
    uint64_t anchor = kernel->anchor_address
                          ? address_in_elf(image->files[FOR_NAMING], kernel->anchor_symbol)
                          : 0;
    names->shift = anchor ? anchor - kernel->anchor_address : 0;
    names->image = image;
    names->vmlinux = elf_names_create(image, FOR_NAMING, search, options);
    return true;
}

static void read_users_choice(struct kernel_names *names, const struct object *kernel,
                              const struct search *search, const struct name_options *options)
{
    if (search->vmlinux) {
        if (!read_vmlinux(names, kernel, search, options, file_open_regular(search->vmlinux)))
            notice(search->notices,
                   "%s: not the recorded kernel, whose build id is %s; kernel frames "
                   "stay unknown",
                   search->vmlinux, build_id_text(&kernel->identity.build_id).hex);
    } else if (!read_kallsyms(names, kernel, open(search->kallsyms, O_RDONLY | O_CLOEXEC))) {
        notice(search->notices, "%s: holds no kernel addresses; copy " RUNNING_KALLSYMS " as root",
               search->kallsyms);
    }
}

/* A perf that was killed names neither its host nor a build id, but it did map the kernel. */
static bool has_running_extent(const struct object *kernel)
{
    SCOPED_BUFFER(text);
    if (!kernel->anchor_address || !file_read(AT_FDCWD, &text, RUNNING_KALLSYMS) ||
        address_in_kallsyms(buffer_str(&text), kernel->anchor_symbol) != kernel->anchor_address)
        return false;
    return address_in_kallsyms(buffer_str(&text), "_etext") == kernel->end_address ||
           address_in_kallsyms(buffer_str(&text), "_edata") == kernel->end_address;
}

struct kernel_names *kernel_names_create(const struct object *kernel, const struct search *search,
                                         const struct name_options *options)
{
    struct kernel_names *names = memory_new(struct kernel_names);
    if (search->vmlinux || search->kallsyms) {
        read_users_choice(names, kernel, search, options);
        return names;
    }
    const struct build_id *id = &kernel->identity.build_id;
    struct build_id running = kernel_running_build_id();
    bool is_running =
        id->len && !search->live
            ? build_id_equal(id, &running)
            : search_is_this_kernel(search) || (!search->hostname && has_running_extent(kernel));
    if (is_running && read_kallsyms(names, kernel, open(RUNNING_KALLSYMS, O_RDONLY | O_CLOEXEC)))
        return names;
    /* A copy is from another boot, so it is of use only where the recording gives the shift. */
    if (kernel->anchor_address &&
        (read_kallsyms(names, kernel, search_perf_cache(search, id, "kallsyms")) ||
         read_vmlinux(
             names, kernel, search, options,
             search_build_id_folder(NULL, search->symfs ? search->symfs : "", id, ".debug"))))
        return names;

    SCOPED_BUFFER(why);
    kallsyms_explain_hidden(&why, kallsyms_access_read());
    if (is_running)
        notice(search->notices, "kernel frames stay unknown: %s", buffer_cstr(&why));
    else
        notice(search->notices,
               "kernel frames stay unknown: the recording is not of the running "
               "kernel%s%s; give its --kallsyms or --vmlinux",
               id->len ? ", but of build id " : "", build_id_text(id).hex);
    return names;
}

void kernel_names_destroy(struct kernel_names *names)
{
    if (!names)
        return;
    buffer_deinit(&names->kallsyms);
    symtab_deinit(&names->symbols);
    elf_names_destroy(names->vmlinux);
    object_release(names->image);
    free(names);
}

/* "[snd_pcm]" is "[snd_pcm]" and "/lib/modules/6.1/snd-pcm.ko.xz". */
static bool is_module(const char *listed, const struct object *object)
{
    struct str file = str_basename(str_from(object->path));
    str_take(&file, STR("["));
    for (listed++; *listed != ']' && file.len; listed++, file = str_skip(file, 1))
        if (*listed != (file.ptr[0] == '-' ? '_' : file.ptr[0]))
            return false;
    return *listed == ']' && file.len && char_is_one_of(file.ptr[0], ".]");
}

void kernel_names_find(struct kernel_names *names, const struct object *object, uint64_t address,
                       struct place_names *place)
{
    bool in_image = object->kind == OBJECT_KERNEL;
    if (names->vmlinux && in_image) {
        elf_names_find(names->vmlinux, address + names->shift, place);
        return;
    }
    const struct symbol *symbol = symtab_find(&names->symbols, address + names->shift);
    if (!symbol)
        return;
    const char *module = symbol->name + strlen(symbol->name) + 1;
    module = *module == '[' ? module : NULL;
    /* A shift means another boot, where modules were loaded at other addresses. */
    if (module ? names->shift || !(in_image || is_module(module, object)) : !in_image)
        return;
    place->symbol = symbol->name;
    place->offset = address + names->shift - symbol->start;
    place->module = in_image ? module : NULL;
}

struct name_sources kernel_names_sources(const struct kernel_names *names)
{
    if (names && names->vmlinux)
        return elf_names_sources(names->vmlinux);
    return (struct name_sources){.is_stripped = !names || !names->symbols.symbols.count};
}
