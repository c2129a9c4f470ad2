#include "preport/screen.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#define TAKE_OVER "\033[?1049h\033[?25l\033[?7l" /* other screen, no cursor, no wrapping */
#define GIVE_BACK "\033[?7h\033[?25h\033[?1049l"
#define HOME "\033[H"
#define CLEAR_LINE "\033[K"

static int keyboard_fd = -1;
static int changed_fd = -1;
static struct termios usual_modes;
static atomic_bool taken;

static void take_over(void)
{
    struct termios modes = usual_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    taken = true;
    tcsetattr(keyboard_fd, TCSANOW, &modes);
    (void)!write(STDOUT_FILENO, TAKE_OVER, sizeof TAKE_OVER - 1);
}

void screen_leave(void)
{
    if (!atomic_exchange(&taken, false))
        return;
    (void)!write(STDOUT_FILENO, GIVE_BACK, sizeof GIVE_BACK - 1);
    tcsetattr(keyboard_fd, TCSANOW, &usual_modes);
}

static void on_change(int signal_number)
{
    int saved = errno;
    if (signal_number == SIGTSTP && taken) {
        screen_leave();
        raise(SIGSTOP);
        take_over();
    }
    eventfd_write(changed_fd, 1);
    errno = saved;
}

void screen_enter(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGSEGV};
    keyboard_fd = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (tcgetattr(keyboard_fd, &usual_modes) < 0)
        file_close(&keyboard_fd);
    changed_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    output_call_on_abort(screen_leave);
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        signal_handle_unless_ignored(fatal[i], &(struct sigaction){.sa_handler = output_die_of});
    struct sigaction change = {.sa_handler = on_change, .sa_flags = SA_RESTART};
    sigaction(SIGWINCH, &change, NULL);
    signal_handle_unless_ignored(SIGTSTP, &change);
    take_over();
}

static struct winsize screen_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_row || !size.ws_col)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    return size;
}

size_t screen_rows(void)
{
    return screen_size().ws_row;
}

void screen_show(struct str text)
{
    struct winsize size = screen_size();
    SCOPED_BUFFER(out);
    buffer_add_text(&out, HOME);
    for (size_t row = 0; row < size.ws_row; row++) {
        buffer_add_text(&out, row ? "\r\n" CLEAR_LINE : CLEAR_LINE);
        buffer_add_str(&out, text_fit(str_take_until(&text, '\n'), size.ws_col));
    }
    (void)!file_write_all(STDOUT_FILENO, buffer_str(&out));
}

enum screen_event screen_wait(int other_fd, uint64_t deadline_ns)
{
    for (uint64_t now_ns; (now_ns = clock_now_ns()) < deadline_ns;) {
        struct pollfd fds[] = {{other_fd, POLLIN}, {changed_fd, POLLIN}, {keyboard_fd, POLLIN}};
        eventfd_t changes;
        char key = 0;
        if (poll(fds, COUNT_OF(fds),
                 (int)howmany(MIN(deadline_ns - now_ns, NS_PER_S), NS_PER_MS)) <= 0)
            continue;
        if (fds[0].revents)
            return SCREEN_OTHER_FD;
        if (fds[1].revents && eventfd_read(changed_fd, &changes) == 0)
            return SCREEN_CHANGED;
        if (fds[2].revents && (read(keyboard_fd, &key, 1) == 0 || key == 'q'))
            return SCREEN_QUIT;
    }
    return SCREEN_TIMEOUT;
}
