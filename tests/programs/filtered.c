/* filtered MS: loads a slow BPF program called "sieve", says "ready", and has it filter packets. */
#include "spin.h"

#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LENGTH = 4000
};

static int load_sieve(void)
{
    static struct bpf_insn program[LENGTH] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}};
    for (int i = 1; i < LENGTH - 1; i++)
        program[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_DIV | BPF_K, .imm = 3};
    program[LENGTH - 1].code = BPF_JMP | BPF_EXIT;
    static union bpf_attr attr = {
        .prog_type = BPF_PROG_TYPE_SOCKET_FILTER, .insn_cnt = LENGTH, .prog_name = "sieve"};
    attr.insns = (unsigned long)program;
    attr.license = (unsigned long)"";
    return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof attr);
}

int main(int argc, char **argv)
{
    int pair[2];
    int sieve = load_sieve();
    if (sieve < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) < 0 ||
        setsockopt(pair[1], SOL_SOCKET, SO_ATTACH_BPF, &sieve, sizeof sieve) < 0)
        return 1;
    puts("ready");
    fflush(stdout);
    while (cpu_ms() < strtod(argv[argc - 1], NULL))
        for (int i = 0; i < 100; i++)
            sink += send(pair[0], "", 1, MSG_DONTWAIT);
    return 0;
}
