#include "store/lsm/mutate.h"

#include <inttypes.h>

#include "store/base/text.h"
#include "store/lsm/commit.h"
#include "store/lsm/index_update.h"
#include "store/lsm/observe.h"
#include "store/lsm/rows.h"
#include "store/lsm/scan.h"
#include "store/model/names.h"
#include "store/model/value.h"

enum { MAX_OBSERVER_ROUNDS = 16 };

/* A read of the current row, within the commit. */
typedef struct {
    cfs_column column;
    cfs_query query;
    cfs_cell cell;
    bool found;
    rows source;
} probe;

/* Moves to the first cell of the column. Close `source` even if this fails. */
static cfs_status probe_open(probe *self, commit *write, cfs_column column, bool with_deleted,
                             cfs_error *err)
{
    self->column = column;
    self->query = (cfs_query){.row = write->row,
                              .columns = &self->column,
                              .column_count = 1,
                              .with_deleted = with_deleted};
    self->found = false;
    TRY(rows_open(&self->source, &write->pinned, &self->query, err));
    self->source.context.wants_newest = !with_deleted;
    TRY(rows_next_row(&self->source, err));
    cfs_status status = rows_next_cell(&self->source, &self->cell, err);
    self->found = status == CFS_OK;
    return ok_at_end(status);
}

static cfs_status probe_newest(probe *self, commit *write, cfs_bytes family, cfs_bytes qualifier,
                               cfs_error *err)
{
    TRY(probe_open(self, write, (cfs_column){family, qualifier, false}, false, err));
    if (self->found)
        return rows_load_value(&self->source, &self->cell, err);
    self->cell = (cfs_cell){.timestamp = -1};
    return CFS_OK;
}

static cfs_status choose_timestamp(commit *write, const view_family *family, cfs_bytes qualifier,
                                   int64_t *timestamp, cfs_error *err)
{
    *timestamp = write->pinned.now;
    if (commit_stamp_bound(write, family, qualifier) < *timestamp)
        return CFS_OK;
    probe newest;
    cfs_status status = probe_open(
        &newest, write, (cfs_column){view_family_name(family), qualifier, false}, true, err);
    if (newest.found)
        *timestamp = MAX(*timestamp, MIN(newest.cell.timestamp + 1, CFS_MAX_TIMESTAMP));
    rows_close(&newest.source);
    return status;
}

static cfs_status add_marker(commit *write, const view_family *family, unsigned flags,
                             cfs_bytes qualifier, int64_t timestamp, int64_t happened,
                             cfs_error *err)
{
    record marker = {
        .key = {.qualifier = qualifier, .timestamp = timestamp}, .extra = happened, .flags = flags};
    return commit_add(write, family, &marker, err);
}

static cfs_status put(commit *write, const view_family *family, cfs_op *op, tagged_value value,
                      cfs_error *err)
{
    TRY(names_check_value_size(value.bytes.len, err));
    op->written_at = op->timestamp;
    if (!op->stamped)
        TRY(choose_timestamp(write, family, op->qualifier, &op->written_at, err));
    record version = {.key = {.qualifier = op->qualifier, .timestamp = op->written_at},
                      .value = value.bytes};
    record_set_tags(&version, (cfs_tags){value.newline, op->tags.has_mtime, op->tags.mtime_ns,
                                         op->tags.ttl_ms});
    return commit_add(write, family, &version, err);
}

static cfs_status append(commit *write, const view_family *family, cfs_op *op, const cfs_cell *old,
                         cfs_buffer *suffix, cfs_error *err)
{
    bool newline = value_append((tagged_value){old->value, old->tags.newline}, op,
                                family->settings.lines, suffix);
    TRY(buffer_status(suffix, err));
    TRY(names_check_value_size(old->value.len + suffix->len, err));
    if (op->joined) {
        buffer_set(op->joined, old->value);
        buffer_add(op->joined, buffer_bytes(suffix));
        TRY(buffer_status(op->joined, err));
    }
    op->written_at = op->timestamp;
    if (!op->stamped || op->timestamp < old->timestamp)
        TRY(choose_timestamp(write, family, op->qualifier, &op->written_at, err));
    record version = {.key = {.qualifier = op->qualifier, .timestamp = op->written_at},
                      .value = buffer_bytes(suffix)};
    record_set_tags(&version,
                    (cfs_tags){newline, op->tags.has_mtime, op->tags.mtime_ns, op->tags.ttl_ms});
    return old->value.len ? commit_extend(write, family, &version, old, err)
                          : commit_add(write, family, &version, err);
}

static cfs_status increment(commit *write, const view_family *family, cfs_op *op, const probe *old,
                            cfs_buffer *digits, cfs_error *err)
{
    bool as_text = write->pinned.table->settings.open && !op->binary_counter;
    bool newline = old->found ? old->cell.tags.newline : as_text && family->settings.lines;
    int64_t number = 0;
    if (old->found)
        TRY(value_read_counter((tagged_value){old->cell.value, newline}, op->binary_counter,
                               &number, &as_text, err));
    if (__builtin_add_overflow(number, op->amount, &op->total))
        return fail(err, CFS_INVALID,
                    "%" PRId64 " + %" PRId64 " does not fit a 64-bit counter; set it lower first",
                    number, op->amount);
    value_write_counter(op->total, as_text, digits);
    TRY(buffer_status(digits, err));
    return put(write, family, op, (tagged_value){buffer_bytes(digits), newline}, err);
}

static cfs_status set_mtime(commit *write, const view_family *family, cfs_op *op, const probe *old,
                            cfs_error *err)
{
    if (!old->found)
        return CFS_OK;
    op->written_at = old->cell.timestamp;
    record version = {.key = {.qualifier = op->qualifier, .timestamp = op->written_at}};
    record_set_tags(&version, (cfs_tags){old->cell.tags.newline, true, op->tags.mtime_ns,
                                         old->cell.tags.ttl_ms});
    return commit_extend(write, family, &version, &old->cell, err);
}

/* The ops that make a version out of the newest one. */
static cfs_status modify(commit *write, const view_family *family, cfs_op *op, cfs_error *err)
{
    probe old;
    cfs_buffer made = {0};
    cfs_status status = probe_newest(&old, write, op->family, op->qualifier, err);
    if (status == CFS_OK && op->kind == CFS_APPEND)
        status = append(write, family, op, &old.cell, &made, err);
    else if (status == CFS_OK && op->kind == CFS_INCREMENT)
        status = increment(write, family, op, &old, &made, err);
    else if (status == CFS_OK)
        status = set_mtime(write, family, op, &old, err);
    rows_close(&old.source);
    cfs_buffer_free(&made);
    return status;
}

/* Marks the surplus versions of a column or family, before a delete uncovers them,
 * and removes the expired ones that kept them so. */
static cfs_status trim(commit *write, const view_family *family, cfs_column column, cfs_error *err)
{
    snapshot before = write->pinned;
    before.sequence = write->store->last_sequence; /* So the scan does not meet its own markers. */
    cfs_query query = {.row = write->row, .columns = &column, .column_count = 1};
    cfs_cell cell;
    rows source;
    cfs_status status = rows_open(&source, &before, &query, err);
    source.context.with_surplus = true;
    int64_t last_live = -1; /* A deleted version that has expired may share its timestamp. */
    if (status == CFS_OK)
        status = rows_next_row(&source, err);
    while (status == CFS_OK && (status = rows_next_cell(&source, &cell, err)) == CFS_OK) {
        fate verdict = rows_reader(&source)->verdict;
        if (verdict == FATE_EXPIRED && !(cell.timestamp == last_live && !cell.starts_column))
            status = add_marker(write, family, KIND_DELETE_VERSION, cell.qualifier, cell.timestamp,
                                0, err);
        last_live = verdict == FATE_LIVE ? cell.timestamp : cell.starts_column ? -1 : last_live;
        if (verdict != FATE_SURPLUS)
            continue;
        status = add_marker(write, family, KIND_TRIM, cell.qualifier, cell.timestamp, 0, err);
        rows_skip_column(&source);
    }
    rows_close(&source);
    return ok_at_end(status);
}

/* Sets *timestamp to the bound of an unstamped delete; -1 if there is nothing to delete. */
static cfs_status choose_bound(commit *write, const view_family *family, record_kind kind,
                               cfs_bytes qualifier, int64_t *timestamp, cfs_error *err)
{
    if (kind != KIND_DELETE_VERSION) {
        /* A column's marker sorts among its versions, so later puts come before it. */
        int64_t bound =
            kind == KIND_DELETE_FAMILY ? INT64_MAX : commit_stamp_bound(write, family, qualifier);
        *timestamp = MAX(bound, write->pinned.now);
        return CFS_OK;
    }
    probe newest;
    cfs_status status = probe_open(
        &newest, write, (cfs_column){view_family_name(family), qualifier, false}, false, err);
    *timestamp = newest.found ? newest.cell.timestamp : -1;
    rows_close(&newest.source);
    return status;
}

static cfs_status delete_in_family(commit *write, const view_family *family, record_kind kind,
                                   const cfs_op *op, cfs_error *err)
{
    bool whole_family = kind == KIND_DELETE_FAMILY;
    cfs_bytes qualifier = whole_family ? (cfs_bytes){0} : op->qualifier;
    int64_t timestamp = op->timestamp;
    if (!op->stamped)
        TRY(choose_bound(write, family, kind, qualifier, &timestamp, err));
    if (timestamp < 0)
        return CFS_OK;
    if (visibility_needs_trim(&family->settings, kind))
        TRY(trim(write, family, (cfs_column){view_family_name(family), qualifier, whole_family},
                 err));
    int64_t happened = op->deleted_at ? op->deleted_at : op->refreshes ? 0 : write->pinned.now;
    return add_marker(write, family, kind | (kind == KIND_DELETE_VERSION ? FLAG_RETRACTS : 0U),
                      qualifier, timestamp, happened, err);
}

static cfs_status delete_family_version(commit *write, const view_family *family, const cfs_op *op,
                                        cfs_error *err)
{
    snapshot before = write->pinned;
    before.sequence = write->store->last_sequence;
    cfs_column column = {.family = op->family, .whole_family = true};
    cfs_query query = {
        .row = write->row, .columns = &column, .column_count = 1, .since = op->timestamp};
    cfs_op one = *op;
    cfs_cell cell;
    rows source;
    cfs_status status = rows_open(&source, &before, &query, err);
    if (status == CFS_OK)
        status = op->stamped ? rows_next_row(&source, err) : CFS_END;
    while (status == CFS_OK && (status = rows_next_cell(&source, &cell, err)) == CFS_OK) {
        one.qualifier = cell.qualifier;
        if (cell.timestamp == op->timestamp)
            status = delete_in_family(write, family, KIND_DELETE_VERSION, &one, err);
    }
    rows_close(&source);
    return ok_at_end(status);
}

static cfs_status delete_row(commit *write, const cfs_op *op, cfs_error *err)
{
    const view *table = write->pinned.table;
    for (size_t i = 0; i < view_family_count(table); i++)
        if (!view_family_is_hidden(view_family_at(table, i)))
            TRY(delete_in_family(write, view_family_at(table, i), KIND_DELETE_FAMILY, op, err));
    return CFS_OK;
}

static cfs_status erase_row(commit *write, cfs_error *err)
{
    const view *table = write->pinned.table;
    for (size_t i = 0; i < view_family_count(table); i++)
        if (!index_owns_family(view_family_at(table, i)->settings.name))
            TRY(add_marker(write, view_family_at(table, i), KIND_ERASE_FAMILY, (cfs_bytes){0},
                           INT64_MAX, 0, err));
    return CFS_OK;
}

/* In an open table, a family that was never used is simply empty: *out is NULL. */
static cfs_status find_family(const commit *write, cfs_bytes name, const view_family **out,
                              cfs_error *err)
{
    *out = view_find_family(write->pinned.table, name);
    return *out ? CFS_OK : commit_check_new_family(write, name, err);
}

static cfs_status delete (commit *write, record_kind kind, const cfs_op *op, cfs_error *err)
{
    const view_family *family;
    TRY(find_family(write, op->family, &family, err));
    if (family && op->kind == CFS_DELETE_FAMILY_VERSION)
        return delete_family_version(write, family, op, err);
    return family ? delete_in_family(write, family, kind, op, err) : CFS_OK;
}

/* A new newest version of a column that keeps one pushes out all the rest anyway. */
static bool may_follow_expired(const commit *write, const view_family *family, const cfs_op *op)
{
    return (family->has_ttls || write->table->has_new_ttls) &&
           (family->settings.versions > 1 || op->stamped ||
            commit_stamp_bound(write, family, op->qualifier) >= write->pinned.now);
}

static cfs_status write_version(commit *write, cfs_op *op, cfs_error *err)
{
    const view_family *family;
    TRY(commit_need_family(write, op->family, &family, err));
    bool moves = op->stamped && op->refreshes && op->timestamp < write->pinned.now;
    write->table->has_new_ttls |= op->tags.ttl_ms != 0;
    if ((op->deleted_at || moves || may_follow_expired(write, family, op)) &&
        visibility_counts_versions(&family->settings))
        TRY(trim(write, family, (cfs_column){op->family, op->qualifier, false}, err));

    op->stamped ^= moves;
    cfs_status status = op->kind == CFS_PUT
                            ? put(write, family, op, value_of_put(op, family->settings.lines), err)
                            : modify(write, family, op, err);
    op->stamped ^= moves;
    if (status != CFS_OK || !(moves || op->deleted_at))
        return status;
    return add_marker(write, family, KIND_DELETE_VERSION | (op->retracted ? FLAG_RETRACTS : 0U),
                      op->qualifier, moves ? op->timestamp : op->written_at, op->deleted_at, err);
}

static cfs_status apply(commit *write, cfs_op *op, cfs_error *err)
{
    switch (op->kind) {
    case CFS_DELETE_VERSION:
    case CFS_DELETE_FAMILY_VERSION:
        return delete (write, KIND_DELETE_VERSION, op, err);
    case CFS_DELETE_COLUMN:
        return delete (write, KIND_DELETE_COLUMN, op, err);
    case CFS_DELETE_FAMILY:
        return delete (write, KIND_DELETE_FAMILY, op, err);
    case CFS_DELETE_ROW:
        return delete_row(write, op, err);
    case CFS_ERASE_ROW:
        return erase_row(write, err);
    default:
        return write_version(write, op, err);
    }
}

static bool row_is_unchanged(const commit *write, uint64_t ticket)
{
    const snapshot *pinned = &write->pinned;
    const memtable *oldest = pinned->memtables[1] ? pinned->memtables[1] : pinned->memtables[0];
    bool unchanged =
        memtable_first_sequence(oldest) <= ticket + 1 && write->table->replaced_sequence <= ticket;
    record_key start = key_row_start(write->row);
    for (size_t i = 0; i < COUNT_OF(pinned->memtables) && pinned->memtables[i]; i++) {
        for (size_t j = 0; j < view_family_count(pinned->table); j++) {
            memtable_cursor source;
            cursor *records = &source.base;
            memtable_cursor_init(&source, pinned->memtables[i],
                                 view_family_at(pinned->table, j)->id, UINT64_MAX);
            for (records->calls->seek(records, &start, NULL);
                 records->valid && bytes_equal(records->at.key.row, write->row);
                 records->calls->next(records, NULL))
                unchanged &= records->at.sequence <= ticket;
        }
    }
    return unchanged;
}

static bool holds(const cfs_condition *condition, const cfs_cell *found)
{
    switch (condition->kind) {
    case CFS_IF_ABSENT:
        return !found;
    case CFS_IF_EMPTY:
        return !found || found->value.len == 0;
    case CFS_IF_VALUE:
        return found &&
               value_relates(bytes_compare(found->value, condition->value), condition->relation);
    default:
        return found;
    }
}

static cfs_status judge_condition(const cfs_condition *condition, const cfs_cell *found,
                                  cfs_error *err)
{
    if (holds(condition, found))
        return CFS_OK;
    if (!found)
        return fail(err, CFS_UNMET, "nothing was changed, as the condition failed: %s:%s is absent",
                    SHOWN(condition->family), SHOWN(condition->qualifier));
    return fail(err, CFS_UNMET, "nothing was changed, as the condition failed: %s:%s is '%s'",
                SHOWN(condition->family), SHOWN(condition->qualifier), SHOWN(found->value));
}

/* No other write can come between, since the commit has its turn. */
static cfs_status test_query(commit *write, const cfs_condition *condition, cfs_error *err)
{
    cfs_scan *scan;
    cfs_cell cell;
    cfs_query query = *condition->query;
    query.unobserved = true;
    query.search.len = 0;
    TRY(scan_open(&write->store->base, &query, &scan, err));
    cfs_status status = scan->next(scan, &cell, err);
    if (status <= CFS_END)
        status = judge_condition(condition, status == CFS_OK ? &cell : NULL, err);
    scan->close(scan);
    return status;
}

static cfs_status test(commit *write, const cfs_condition *condition, cfs_error *err)
{
    if (condition->kind == CFS_IF_UNCHANGED)
        return row_is_unchanged(write, condition->ticket)
                   ? CFS_OK
                   : fail(err, CFS_UNMET, "row '%s' was changed meanwhile; try again",
                          SHOWN(write->row));
    if (condition->query)
        return test_query(write, condition, err);
    const view_family *family;
    TRY(find_family(write, condition->family, &family, err));
    if (!family)
        return judge_condition(condition, NULL, err);
    probe newest;
    cfs_status status = probe_newest(&newest, write, condition->family, condition->qualifier, err);
    if (status == CFS_OK)
        status = judge_condition(condition, newest.found ? &newest.cell : NULL, err);
    rows_close(&newest.source);
    return status;
}

/* `observers` is set up when it is first needed. */
typedef struct {
    commit write;
    bool is_observed, met_pause;
    host observers;
} mutation_run;

static cfs_status mutate_row(mutation_run *run, const cfs_mutation *mutation, cfs_error *err)
{
    commit *write = &run->write;
    index_update indexes;
    TRY(commit_enter_row(write, mutation, err));
    for (size_t i = 0; i < mutation->condition_count; i++)
        TRY(test(write, &mutation->conditions[i], err));
    bool has_observers = write->pinned.table->coprocessors.count > 0;
    if (has_observers && !run->is_observed)
        observe_init(&run->observers, write);
    run->is_observed |= has_observers;
    cfs_status status = index_update_begin(&indexes, write, mutation, err);
    for (size_t i = 0; i < mutation->op_count && status == CFS_OK; i++)
        status = has_observers
                     ? observe_write(&run->observers, write, &mutation->ops[i], apply, err)
                     : apply(write, &mutation->ops[i], err);
    return index_update_end(&indexes, write, status, err);
}

/* Applies what the observers have added from *done on, and what that makes them add. */
static cfs_status mutate_added(mutation_run *run, size_t *done, cfs_error *err)
{
    const cfs_buffer *added = &run->observers.writes;
    for (int round = 0; *done < BUFFER_COUNT(added, cfs_mutation); round++) {
        if (round == MAX_OBSERVER_ROUNDS)
            return fail(err, CFS_REFUSED,
                        "coprocessors keep adding writes for their own, %d times over",
                        MAX_OBSERVER_ROUNDS);
        for (size_t end = BUFFER_COUNT(added, cfs_mutation); *done < end; ++*done) {
            cfs_mutation next = BUFFER_ITEMS(added, cfs_mutation)[*done];
            TRY(commit_expect_row(&run->write, &next, err));
            run->met_pause = run->write.table->paused;
            TRY(run->met_pause ? CFS_BUSY : mutate_row(run, &next, err));
        }
    }
    return CFS_OK;
}

static cfs_status try_commit(lsm *store, mutation_run *run, const cfs_mutation *mutations,
                             size_t count, cfs_error *err)
{
    size_t added_count = 0;
    run->is_observed = run->met_pause = false;
    TRY(commit_begin(store, mutations, count, &run->write, err));
    cfs_status status = CFS_OK;
    for (size_t i = 0; i < count && status == CFS_OK; i++)
        status = commit_expect_row(&run->write, &mutations[i], err);
    for (size_t i = 0; i < count && status == CFS_OK; i++) {
        status = mutate_row(run, &mutations[i], err);
        if (status == CFS_OK && run->is_observed)
            status = mutate_added(run, &added_count, err);
    }
    status = commit_end(&run->write, status, err);
    for (size_t i = 0; status == CFS_OK && i < added_count; i++)
        backend_announce(&store->base, &BUFFER_ITEMS(&run->observers.writes, cfs_mutation)[i]);
    if (run->is_observed)
        host_free(&run->observers);
    return status;
}

cfs_status mutate_rows(backend *base, const cfs_mutation *mutations, size_t count, cfs_error *err)
{
    lsm *store = (lsm *)base;
    mutation_run run;
    for (;;) {
        cfs_status status = try_commit(store, &run, mutations, count, err);
        if (!run.met_pause)
            return status;
        pthread_mutex_lock(&store->lock);
        state_wait(store);
        pthread_mutex_unlock(&store->lock);
    }
}
