/* Works out from a trace what a crash leaves. It assumes no more than POSIX
 * promises: a file's sync covers its bytes and size but not its name, and what
 * is not synced reaches the disk in any order, a sector at a time. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/disk_trace.h"

enum { SECTOR_BYTES = 512 };

typedef struct {
    const disk *from;
    const disk_event *events;
    size_t point;
    crash_kind kind;
    random_source *random;
} crash;

/* Drawn for each file, so that one often survives whole while another is lost. */
static size_t percent_kept(const crash *self)
{
    static const size_t shares[] = {0, 50, 50, 90, 100};
    if (self->kind == CRASH_LOSE_SOME)
        return shares[random_below(self->random, COUNT_OF(shares))];
    return self->kind == CRASH_KILL ? 100 : 0;
}

static bool survives(const crash *self, size_t percent)
{
    return random_below(self->random, 100) < percent;
}

/* Where the file's last good sync is in the trace, or 0. */
static size_t last_sync(const crash *self, int file)
{
    for (size_t i = self->point; i-- > 0;)
        if (self->events[i].file == file && self->events[i].kind == EVENT_SYNC)
            return i;
    return 0;
}

/* Linux marks pages clean when it fails to write them, so no later sync saves them. */
static bool was_dropped(const crash *self, size_t write)
{
    for (size_t i = write; i < self->point && self->kind != CRASH_KILL; i++)
        if (self->events[i].file == self->events[write].file && self->events[i].kind >= EVENT_SYNC)
            return self->events[i].kind == EVENT_FAILED_SYNC;
    return false;
}

static void apply_write(const crash *self, const disk_event *event, size_t percent,
                        cfs_buffer *content)
{
    const uint8_t *data = self->from->data.ptr + event->data_at;
    for (size_t done = 0, len; done < event->len; done += len) {
        size_t at = event->offset + done, old_size = content->len;
        len = event->len - done;
        if (percent < 100)
            len = MIN(len, SECTOR_BYTES - at % SECTOR_BYTES);
        if (survives(self, percent)) {
            buffer_resize(content, MAX(old_size, at + len));
            memcpy(content->ptr + at, data + done, len);
        } else if (at + len > old_size && survives(self, percent)) {
            /* The size got there without the data, which leaves zeros or stale bytes. */
            buffer_resize(content, at + len);
            bool is_stale = survives(self, 50);
            for (size_t i = MAX(at, old_size); is_stale && i < content->len; i++)
                content->ptr[i] = (uint8_t)random_next(self->random);
        }
    }
}

static void find_content(const crash *self, int file, cfs_buffer *content)
{
    size_t synced = last_sync(self, file), percent = percent_kept(self);
    content->len = 0;
    for (size_t i = 0; i < self->point; i++) {
        const disk_event *event = &self->events[i];
        if (event->file != file)
            continue;
        if (event->kind == EVENT_WRITE && !was_dropped(self, i))
            apply_write(self, event, i < synced ? 100 : percent, content);
        else if (event->kind == EVENT_TRUNCATE && (i < synced || survives(self, percent)))
            buffer_resize(content, event->offset);
    }
}

/* Sets `exists` and `name` in a copy of the disk's files. */
static void find_names(const crash *self, disk_file *files, size_t count)
{
    size_t synced = last_sync(self, DISK_DIRECTORY), percent = percent_kept(self);
    ASSUME(files);
    for (size_t i = 0; i < count; i++) {
        files[i].exists = false;
        memcpy(files[i].name, files[i].first_name, DISK_MAX_NAME);
    }
    for (size_t i = 0; i < self->point; i++) {
        const disk_event *event = &self->events[i];
        if (event->kind > EVENT_REMOVE || (i >= synced && !survives(self, percent)))
            continue;
        if (event->kind == EVENT_RENAME)
            memcpy(files[event->file].name, self->from->data.ptr + event->data_at, event->len);
        for (size_t j = 0; j < count; j++)
            files[j].exists &= strcmp(files[j].name, files[event->file].name) != 0;
        files[event->file].exists = event->kind != EVENT_REMOVE;
    }
}

static void write_real_file(const disk *self, const char *name, cfs_bytes content)
{
    char path[sizeof self->path + DISK_MAX_NAME];
    snprintf(path, sizeof path, "%s/%s", self->path, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    assert_int_equal(pwrite(fd, content.ptr, content.len, 0), content.len);
    close(fd);
}

disk *disk_after_crash(const disk *from, size_t point, crash_kind kind, random_source *random)
{
    crash self = {from, BUFFER_ITEMS(&from->events, disk_event), point, kind, random};
    cfs_buffer files = {0}, content = {0};
    size_t count = BUFFER_COUNT(&from->files, disk_file);
    disk *left = disk_new();
    buffer_set(&files, buffer_bytes(&from->files));
    find_names(&self, BUFFER_ITEMS(&files, disk_file), count);
    for (int i = 1; i < (int)count; i++) {
        const disk_file *found = &BUFFER_ITEMS(&files, disk_file)[i];
        if (!found->exists)
            continue;
        find_content(&self, i, &content);
        write_real_file(left, found->name, buffer_bytes(&content));
        if (kind != CRASH_KILL) {
            int file = disk_record_open(found->name);
            disk_record(EVENT_WRITE, file, 0, buffer_bytes(&content));
            disk_record(EVENT_SYNC, file, 0, (cfs_bytes){0});
        }
    }
    if (kind != CRASH_KILL) {
        disk_record(EVENT_SYNC, DISK_DIRECTORY, 0, (cfs_bytes){0});
    } else if (point > 0) { /* The trace goes on, since a later power cut can still undo its end. */
        const disk_event *last = &self.events[point - 1];
        buffer_set(&left->files, buffer_bytes(&files));
        buffer_set(&left->events, bytes_at(self.events, point * sizeof *last));
        buffer_set(&left->data, bytes_at(from->data.ptr, last->data_at + last->len));
    }
    cfs_buffer_free(&files);
    cfs_buffer_free(&content);
    return left;
}
