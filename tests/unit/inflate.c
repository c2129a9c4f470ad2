#include "unit.h"

#include "built_in.h"
#include "symbol/inflate.h"

#include <sys/mman.h>
#include <zlib.h>

#define CONTENTS "knead, proof, bake; knead, proof, bake; knead, proof, bake"
#define SECTION_NAMES "\0.debug_info"

struct image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    Elf64_Chdr compression;
    uint8_t stream[2 * sizeof CONTENTS];
    char names[sizeof SECTION_NAMES];
};

static struct image make_image(void)
{
    struct image image = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct image, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = COUNT_OF(image.sections),
                   .e_shstrndx = 2},
        .compression = {.ch_type = ELFCOMPRESS_ZLIB, .ch_size = sizeof CONTENTS, .ch_addralign = 1},
        .names = SECTION_NAMES,
    };
    uLongf size = sizeof image.stream;
    assert_int_equal(compress(image.stream, &size, (const Bytef *)CONTENTS, sizeof CONTENTS), Z_OK);
    image.sections[1] = (Elf64_Shdr){.sh_name = 1,
                                     .sh_type = SHT_PROGBITS,
                                     .sh_flags = SHF_COMPRESSED,
                                     .sh_offset = offsetof(struct image, compression),
                                     .sh_size = sizeof image.compression + size};
    image.sections[2] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof(struct image, names),
                                     .sh_size = sizeof image.names};
    return image;
}

/* One that is not inflated must be left as it was. */
static bool is_inflated(const struct image *image)
{
    int fd = memfd_create("image", MFD_CLOEXEC);
    assert_true(file_write_all(fd, (struct str){(const char *)image, sizeof *image}));
    struct elf_file *file = elf_file_open(fd);
    assert_non_null(file);
    elf_file_inflate_section(file, ".debug_info");

    GElf_Shdr header;
    struct str bytes = elf_file_section_bytes(file, ".debug_info", &header);
    bool is_plain = !(header.sh_flags & SHF_COMPRESSED);
    struct str packed = {(const char *)image + image->sections[1].sh_offset,
                         image->sections[1].sh_size};
    assert_true(str_equal(bytes, is_plain ? (struct str){CONTENTS, sizeof CONTENTS} : packed));
    assert_int_equal(header.sh_size, bytes.len);
    elf_file_close(file);
    return is_plain;
}

TEST(a_sound_section_is_inflated)
{
    struct image image = make_image();
    assert_int_equal(is_inflated(&image), HAS_LIBDEFLATE);
}

TEST(one_that_claims_a_wrong_size_is_left)
{
    const uint64_t sizes[] = {0, sizeof CONTENTS - 1, sizeof CONTENTS + 1, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct image image = make_image();
        image.compression.ch_size = sizes[i];
        assert_false(is_inflated(&image));
    }
}

TEST(so_is_one_that_is_cut_short_or_damaged_or_of_another_method)
{
    struct image image = make_image();
    while (--image.sections[1].sh_size)
        assert_false(is_inflated(&image));
    image = make_image();
    image.stream[image.sections[1].sh_size - sizeof image.compression - 1]++;
    assert_false(is_inflated(&image));
    image = make_image();
    image.compression.ch_type++;
    assert_false(is_inflated(&image));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_section_is_inflated),
        cmocka_unit_test(one_that_claims_a_wrong_size_is_left),
        cmocka_unit_test(so_is_one_that_is_cut_short_or_damaged_or_of_another_method),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
