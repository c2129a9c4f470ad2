/*
 * plugins ROUNDS LIBRARY...: loads each library in turn, calls its `run`, and unloads it. They come
 * to have the same addresses.
 */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0; rounds > 0; rounds--) {
        for (int i = 2; i < argc; i++) {
            void *library = dlopen(argv[i], RTLD_NOW);
            void (*run)(void) = library ? (void (*)(void))dlsym(library, "run") : NULL;
            if (!run)
                return 1;
            run();
            dlclose(library);
        }
    }
    return 0;
}
