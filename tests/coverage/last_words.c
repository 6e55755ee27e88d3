/* Counters are written at exit, which a killed daemon never reaches. In the coverage build, run.sh
 * sends SIGRTMAX in place of SIGKILL: the process writes them, and then dies as it would have. */
#include <signal.h>

void write_counters(void) __asm__("__gcov_dump");

static void write_and_die(int number)
{
    write_counters();
    raise(SIGKILL);
}

__attribute__((constructor)) static void await_last_words(void)
{
    sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = write_and_die}, NULL);
}
