#include "fs/error_log.h"

#include <time.h>

#include "store/base/buffer.h"

enum { ERRORS_KEPT = 100 };

void error_log_add(error_log *log, const char *path, const char *message)
{
    char when[32];
    struct tm local;
    time_t now = time(NULL);
    strftime(when, sizeof when, "%FT%T%z", localtime_r(&now, &local));

    pthread_mutex_lock(&log->lock);
    cfs_bytes rest = buffer_bytes(&log->lines), oldest;
    if (log->count++ >= ERRORS_KEPT && bytes_cut(&rest, '\n', &oldest))
        buffer_drop_front(&log->lines, oldest.len + 1);
    log->lines.failed = false;
    buffer_printf(&log->lines, "%s %s: %s\n", when, path, message);
    pthread_mutex_unlock(&log->lock);
}

void error_log_read(error_log *log, cfs_buffer *out)
{
    pthread_mutex_lock(&log->lock);
    buffer_add(out, buffer_bytes(&log->lines));
    pthread_mutex_unlock(&log->lock);
}

void error_log_free(error_log *log)
{
    cfs_buffer_free(&log->lines);
}
