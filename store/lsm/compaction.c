#include "store/lsm/compaction.h"

#include <stdlib.h>

#include "store/base/delay.h"
#include "store/lsm/compaction_policy.h"
#include "store/lsm/edit.h"
#include "store/lsm/flush.h"
#include "store/lsm/sift.h"
#include "store/lsm/sst_cursor.h"

enum { RETRY_MS = 10000 };

static cfs_status merge_files(lsm *store, sift_job *job, stack inputs, slice **output,
                              catalog_run *run, cfs_error *err)
{
    ASSUME(inputs.count > 0);
    sst_cursor *cursors = malloc(inputs.count * (sizeof *cursors + sizeof(cursor *)));
    if (!cursors)
        return fail_no_memory(err);
    merge records = {.sources = (cursor **)(void *)(cursors + inputs.count), .count = inputs.count};
    for (size_t i = 0; i < inputs.count; i++) {
        const sst_facts *facts = &inputs.slices[i]->sorted->facts;
        job->last_sequence += facts->age_span;
        job->sealed_at = MAX(job->sealed_at, facts->sealed_at);
        sst_cursor_init(&cursors[i], inputs.slices[i],
                        (sst_cursor_options){job->last_sequence, CACHE_BYPASS, true});
        records.sources[i] = &cursors[i].base;
    }
    job->records = &records;
    cfs_status status = sift(store, job, output, run, err);
    job->records = NULL;
    run->files_in = inputs.count;
    run->bytes_in = stack_bytes(inputs);
    merge_close(&records);
    free(cursors);
    return status;
}

static cfs_status replace_files(lsm *store, table_state *table, stack inputs, slice *output,
                                const catalog_run *run, cfs_error *err)
{
    TRY(directory_sync(&store->dir, err));
    edit change;
    view *changed;
    edit_begin(store, &change);
    cfs_status status = edit_table(&change, table, &changed, err);
    if (status == CFS_OK)
        view_replace_slices(view_find_family_id(changed, run->family->id), inputs, output);
    BUFFER_PUSH(&change.runs, catalog_run, *run);
    return edit_end(&change, status, err);
}

/* `job` needs its table, family and region; the claim keeps the inputs in place. */
static cfs_status compact(lsm *store, table_state *table, sift_job job, stack inputs,
                          cfs_error *err)
{
    TRY(state_check_health(store, err));
    job.has_oldest = inputs.count == view_stack(job.family, job.region_index).count;
    job.kind = job.purges ? "purge" : job.has_oldest ? "major" : "minor";
    slice *output = NULL;
    catalog_run run;
    cfs_status status = merge_files(store, &job, inputs, &output, &run, err);
    if (status == CFS_OK)
        status = replace_files(store, table, inputs, output, &run, err);
    slice_release(output);
    if (status == CFS_OK) {
        store->compactions++;
        store->compacted_bytes += run.bytes_out;
    }
    return status;
}

/* Runs the most urgent merge; CFS_END if none is due. */
static cfs_status compact_once(lsm *store, table_state *table, bool in_background, cfs_error *err)
{
    view *current = state_current_view(store, table);
    compaction_plan plan;
    cfs_status status = CFS_END;
    if (compaction_plan_table(current, &plan)) {
        sift_job job = {.table = current,
                        .family = view_family_at(current, plan.family_index),
                        .region_index = plan.region_index,
                        .stop = {&store->closing, in_background ? &table->claim_wanted : NULL}};
        status = compact(store, table, job, plan.inputs, err);
    }
    view_release(current);
    return status;
}

cfs_status compaction_catch_up(lsm *store, table_state *table, cfs_error *err)
{
    cfs_status status;
    do
        status = compact_once(store, table, false, err);
    while (status == CFS_OK);
    return ok_at_end(status);
}

cfs_status compaction_major(lsm *store, table_state *table, cfs_bytes family, bool purges,
                            cfs_error *err)
{
    sift_job job = {.sealed_at = store->env->now_ms(), .purges = purges};
    TRY(flush_all(store, err));
    view *current = state_current_view(store, table);
    size_t family_count = view_family_count(current), region_count = view_region_count(current);
    cfs_status status = CFS_OK;
    job.table = current;
    for (size_t i = 0; i < family_count * region_count && status == CFS_OK; i++) {
        job.family = view_family_at(current, i / region_count);
        job.region_index = i % region_count;
        stack inputs = view_stack(job.family, job.region_index);
        if (inputs.count && (family.len == 0 || bytes_equal(family, view_family_name(job.family))))
            status = compact(store, table, job, inputs, err);
    }
    view_release(current);
    return status;
}

static bool may_start(const table_state *table, int64_t now_us)
{
    return table->claim != CLAIM_CALLER && !table->claim_wanted && table->retry_at_us <= now_us;
}

static bool any_stack_reaches(const lsm *store, size_t height)
{
    int64_t now_us = delay_clock_us();
    for (size_t i = 0; i < state_table_count(store); i++) {
        const table_state *table = state_table_at(store, i);
        for (size_t j = 0; j < view_family_count(table->view); j++)
            if (view_family_at(table->view, j)->tallest_stack >= height && may_start(table, now_us))
                return true;
    }
    return false;
}

void compaction_before_close(lsm *store)
{
    pthread_mutex_lock(&store->lock);
    while (any_stack_reaches(store, COMPACTION_STALL_FILES / 2 + 1))
        pthread_cond_wait(&store->changed, &store->lock);
    pthread_mutex_unlock(&store->lock);
}

bool compaction_is_far_behind(const lsm *store)
{
    return any_stack_reaches(store, COMPACTION_STALL_FILES);
}

/* The table most in need, or NULL; *retry_pending if one is only waiting its time. */
static table_state *most_urgent(const lsm *store, bool *retry_pending)
{
    int64_t now_us = delay_clock_us();
    table_state *chosen = NULL;
    size_t height = 0;
    *retry_pending = false;
    for (size_t i = 0; i < state_table_count(store); i++) {
        table_state *table = state_table_at(store, i);
        compaction_plan plan;
        *retry_pending |= table->retry_at_us > now_us;
        if (may_start(table, now_us) && compaction_plan_table(table->view, &plan) &&
            plan.height > height) {
            chosen = table;
            height = plan.height;
        }
    }
    return chosen;
}

void *compaction_run(void *argument)
{
    lsm *store = argument;
    pthread_mutex_lock(&store->lock);
    while (!store->closing) {
        bool retry_pending;
        table_state *table = most_urgent(store, &retry_pending);
        if (!table) {
            if (retry_pending)
                delay_wait(&store->changed, &store->lock, RETRY_MS);
            else
                pthread_cond_wait(&store->changed, &store->lock);
            continue;
        }
        table->claim = CLAIM_BACKGROUND;
        pthread_mutex_unlock(&store->lock);
        cfs_error err;
        cfs_status status = compact_once(store, table, true, &err);

        pthread_mutex_lock(&store->lock);
        if (status != CFS_OK && status != CFS_END && status != CFS_INTERRUPTED) {
            store->background_error = err;
            table->retry_at_us = delay_clock_us() + RETRY_MS * 1000L;
        }
        table->claim = CLAIM_NONE;
        pthread_cond_broadcast(&store->changed);
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}
