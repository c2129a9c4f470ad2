// oven: 100 ms of CPU under a template, an operator and an anonymous namespace.
#include "spin.h"

namespace bakery
{
template <typename Tray> struct Oven {
    KEEP void heat(Tray trays, const char *label)
    {
        spin(100);
        sink += trays + label[0];
    }
};
} // namespace bakery

namespace
{
struct Timer {
    KEEP void operator()(int trays, const char *label)
    {
        bakery::Oven<int>().heat(trays, label);
        sink++;
    }
};
} // namespace

int main(int argc, char **argv)
{
    Timer()(argc, argv[0]);
    return 0;
}
