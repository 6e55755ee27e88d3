/* What the parts of the simulated disk share. */
#ifndef TESTS_DISK_TRACE_H
#define TESTS_DISK_TRACE_H

#include "tests/support/disk.h"

/* Files are numbered from 1, and a name that is made again gets a new number. */
enum { DISK_FOREIGN = -1, DISK_DIRECTORY = 0, DISK_MAX_NAME = 64 };

typedef enum {
    EVENT_CREATE,
    EVENT_RENAME, /* To its data. */
    EVENT_REMOVE,
    EVENT_WRITE,
    EVENT_TRUNCATE,
    EVENT_SYNC,
    EVENT_FAILED_SYNC,
} event_kind;

typedef struct {
    event_kind kind;
    int file;
    size_t offset;       /* Or the size after truncating. */
    size_t data_at, len; /* In the disk's `data`. */
} disk_event;

typedef struct {
    char name[DISK_MAX_NAME], first_name[DISK_MAX_NAME];
    bool exists;
} disk_file;

struct disk {
    char path[256];
    cfs_buffer events, files, data; /* Of disk_event, of disk_file, and all bytes written. */
    disk *outer;
};

static inline disk_file *disk_file_at(const disk *self, int file)
{
    return &BUFFER_ITEMS(&self->files, disk_file)[file];
}

/* An I/O lies between these two, which keep the trace in the order of the real
 * calls. The first says whether it is to fail; the second keeps errno. */
bool disk_begin_io(void);
void disk_end_io(void);

/* These act on the newest disk, within an I/O, and ignore DISK_FOREIGN. */
void disk_record(event_kind kind, int file, size_t offset, cfs_bytes data);
/* The number of a file that was just opened, which is made if the name is new. */
int disk_record_open(const char *name);
void disk_record_remove(const char *name);
/* The name of a file that lies in the disk's directory, or NULL. */
const char *disk_name_of(const char *path);

void disk_install_vfs(void);

#endif
