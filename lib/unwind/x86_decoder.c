#include "base/memory.h"
#include "built_in.h"

#if HAS_CAPSTONE

#include "unwind/x86_decoder.h"

#include <pthread.h>

static struct x86_decoder open_decoder(bool wants_operands)
{
    struct x86_decoder decoder = {0};
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.handle) != CS_ERR_OK)
        return decoder;
    cs_option(decoder.handle, CS_OPT_DETAIL, wants_operands ? CS_OPT_ON : CS_OPT_OFF);
    decoder.instruction = cs_malloc(decoder.handle);
    if (!decoder.instruction)
        out_of_memory();
    return decoder;
}

/* Capstone 4 sorts a global table, with no lock, as it decodes its first instruction. */
static void decode_first_instruction(void)
{
    static const uint8_t push_rbp[] = {0x55};
    const uint8_t *code = push_rbp;
    size_t size = sizeof push_rbp;
    uint64_t address = 0;
    struct x86_decoder decoder = open_decoder(true);
    if (decoder.instruction)
        cs_disasm_iter(decoder.handle, &code, &size, &address, decoder.instruction);
    x86_decoder_close(&decoder);
}

struct x86_decoder x86_decoder_open(bool wants_operands)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, decode_first_instruction);
    return open_decoder(wants_operands);
}

void x86_decoder_close(struct x86_decoder *decoder)
{
    if (!decoder->instruction)
        return;
    cs_free(decoder->instruction, 1);
    cs_close(&decoder->handle);
}

#endif
