#include "tests/support/script.h"

#include "tests/support/fault.h"

void script_check_failure(const char *doing, cfs_status status)
{
    bool is_fair = status == CFS_IO || status == CFS_NO_SPACE || status == CFS_NO_MEMORY;
    if (!fault_has_struck() || !is_fair || err.status != status || !err.message[0])
        trial_fails("%s gave status %d: '%s'", doing, status, err.message);
}

static uint64_t latest_digest(const script *self)
{
    size_t count = BUFFER_COUNT(&self->history, history_entry);
    return BUFFER_ITEMS(&self->history, history_entry)[count - 1].digest;
}

/* False if it failed and left no trace. */
static bool take(script *self, const script_step *step)
{
    uint64_t before = latest_digest(self);
    history_entry entry = {step->name, 0, disk_point(self->disk), SIZE_MAX, SIZE_MAX};
    contents_copy(&self->next, &self->held);
    cfs_status status = step->run(self);
    size_t ended_at = disk_point(self->disk);
    if (status != CFS_OK)
        script_check_failure(step->name, status);
    entry.digest = contents_digest(&self->next);
    bool changes = entry.digest != before;
    if (status == CFS_OK && changes)
        entry.done_at = ended_at;
    if (status == CFS_OK && step->promises && (changes || step->promises == PROMISES_ALL))
        entry.durable_at = ended_at;
    /* Also after a failure: a commit in doubt may show itself at the next open. */
    BUFFER_PUSH(&self->history, history_entry, entry);

    bool is_whole = status == CFS_OK;
    if (self->store && fault_has_struck()) {
        uint64_t found = store_digest(self->store);
        if (found != entry.digest && (is_whole || found != before))
            trial_fails("%s gave status %d, and left the wrong contents", step->name, status);
        is_whole |= found != before;
    }
    if (is_whole)
        contents_copy(&self->held, &self->next);
    else
        BUFFER_PUSH(&self->history, history_entry,
                    {step->name, before, ended_at, SIZE_MAX, SIZE_MAX});
    return is_whole;
}

/* False once a fault has struck. */
static bool advance(script *self, const script_step *step)
{
    if (!take(self, step) && (self->store || step == &script_open))
        take(self, step); /* As a user would. */
    return !fault_has_struck();
}

static bool work_between(script *self)
{
    static const script_step *const choices[] = {
        &script_write, &script_write,         &script_synced_write, &script_sync,
        &script_read,  &script_filtered_read, &script_read_feed};
    for (int i = 0; i < 3; i++)
        if (!advance(self, choices[random_below(&self->work.random, COUNT_OF(choices))]))
            return false;
    return advance(self, &script_write); /* So that each step meets an unsynced write. */
}

script *script_run(uint64_t seed)
{
    static const script_step *const aftermath[] = {&script_write,        &script_read,
                                                   &script_read_feed,    &script_flush,
                                                   &script_synced_write, &script_write};
    script *self = calloc(1, sizeof *self);
    if (!self)
        abort();
    test_clock_ms = 1800000000000;
    self->disk = disk_new();
    self->work = workload_new(seed);
    self->keeps_indexes = seed % 2 == 0;
    self->feed.is_kept = seed % 4 != 0;
    self->work.first_row = 3;
    self->work.row_count = 10; /* Enough for each region to get some. */
    BUFFER_PUSH(&self->history, history_entry, {"start", contents_digest(&self->held), 0, 0, 0});

    bool healthy = advance(self, &script_open);
    for (size_t i = 0; healthy && i < script_administration_count; i++)
        healthy = advance(self, &script_administration[i]) && work_between(self);
    if (healthy && self->keeps_indexes)
        healthy = advance(self, &script_text_index) && work_between(self) &&
                  advance(self, &script_search);
    for (size_t i = 0; !healthy && self->store && self->held.has_table && i < COUNT_OF(aftermath);
         i++)
        take(self, aftermath[i]);
    if (self->store)
        take(self, &script_close);
    return self;
}

void script_free(script *self)
{
    disk_free(self->disk);
    model_free(&self->held.table);
    model_free(&self->next.table);
    cfs_buffer_free(&self->history);
    cfs_buffer_free(&self->feed.readings);
    model_free(&self->taken);
    free(self);
}
