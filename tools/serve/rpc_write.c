/* Mutate, and any atomic change of one row. */
#include <stdlib.h>

#include "store/model/value.h"
#include "store/wire/cell_block.h"
#include "store/wire/mutation.h"
#include "tools/serve/rpc_call.h"

/* What is remembered of an increment or an append, with its nonce. */
typedef struct {
    int64_t written_at, total;
} outcome;

typedef struct {
    const row_change *change;
    cfs_buffer ops; /* Of cfs_op *: the increments and appends. */
    cfs_buffer outcomes;
    bool wants_result;
    nonce key;
    cfs_query guard;
} applier;

static cfs_op *op_at(const applier *self, size_t index)
{
    return BUFFER_ITEMS(&self->ops, cfs_op *)[index];
}

static size_t op_count(const applier *self)
{
    return BUFFER_COUNT(&self->ops, cfs_op *);
}

static cfs_status prepare(rpc_call *call, applier *self, cfs_error *err)
{
    const row_change *change = self->change;
    for (size_t i = 0; i < change->count; i++) {
        const Wire__Mutation *message = change->messages[i];
        if (message->kind > WIRE__MUTATION_KIND__INCREMENT)
            continue;
        self->wants_result |= wire_wants_result(message);
        self->key = (nonce){change->nonce_group, message->nonce};
        for (size_t j = 0; j < change->mutations[i].op_count; j++)
            BUFFER_PUSH(&self->ops, cfs_op *, &change->mutations[i].ops[j]);
    }
    for (size_t i = 0; i < op_count(self) && self->wants_result; i++)
        if (op_at(self, i)->kind == CFS_APPEND)
            op_at(self, i)->joined = arena_array(&call->memory, 1, sizeof(cfs_buffer));
    cfs_condition *condition = arena_alloc(&call->memory, sizeof *condition);
    if (!condition || call->memory.failed || self->ops.failed ||
        !buffer_room(&self->outcomes, op_count(self) * sizeof(outcome)))
        return fail_no_memory(err);
    if (!change->condition)
        return CFS_OK;
    change->mutations->conditions = condition;
    change->mutations->condition_count = 1;
    return wire_read_condition(change->condition, change->mutations, &call->memory, condition,
                               &self->guard, err);
}

/* An appended value may be large, so it is read again rather than remembered. */
static cfs_status recall(rpc_call *call, applier *self, cfs_error *err)
{
    for (size_t i = 0; i < op_count(self); i++) {
        cfs_op *op = op_at(self, i);
        op->written_at = BUFFER_ITEMS(&self->outcomes, outcome)[i].written_at;
        op->total = BUFFER_ITEMS(&self->outcomes, outcome)[i].total;
        const cfs_mutation *first = self->change->mutations;
        cfs_query query = {first->table, first->row,
                           .columns = &(cfs_column){op->family, op->qualifier, false},
                           .column_count = 1};
        if (op->joined)
            TRY(ok_at_end(cfs_get(call->store, &query, &(cfs_cell){0}, op->joined, err)));
    }
    return CFS_OK;
}

static cfs_status apply_once(rpc_call *call, applier *self, cfs_error *err)
{
    const row_change *change = self->change;
    if (!self->key.number)
        return cfs_mutate(call->store, change->mutations, change->count, err);
    cfs_status status = nonces_claim(call->server->applied, self->key,
                                     op_count(self) * sizeof(outcome), &self->outcomes, err);
    if (status != CFS_OK)
        return status == CFS_END ? recall(call, self, err) : status;
    status = cfs_mutate(call->store, change->mutations, change->count, err);
    for (size_t i = 0; i < op_count(self); i++)
        BUFFER_PUSH(&self->outcomes, outcome, {op_at(self, i)->written_at, op_at(self, i)->total});
    nonces_settle(call->server->applied, self->key, status == CFS_OK ? self->outcomes.ptr : NULL);
    return status;
}

static int by_column_then_age(const void *a, const void *b)
{
    const cfs_op *left = *(cfs_op *const *)a, *right = *(cfs_op *const *)b;
    int order = order_ops(left, right);
    return order ? order
                 : (left->written_at < right->written_at) - (left->written_at > right->written_at);
}

/* Java searches a result by halves, so it must be in order. */
static size_t add_result_cells(rpc_call *call, applier *self)
{
    size_t count = 0;
    if (self->ops.len)
        qsort(self->ops.ptr, op_count(self), sizeof(cfs_op *), by_column_then_age);
    for (size_t i = 0; i < op_count(self); i++) {
        const cfs_op *op = op_at(self, i);
        uint8_t total[sizeof op->total];
        store_big_u64(total, (uint64_t)op->total);
        if (i > 0 && order_ops(op, op_at(self, i - 1)) == 0)
            continue;
        cell_block_add(
            call->cells,
            &(cfs_cell){self->change->mutations->row, op->family, op->qualifier,
                        op->joined ? buffer_bytes(op->joined) : bytes_at(total, sizeof total),
                        .timestamp = op->written_at});
        count++;
    }
    return count;
}

cfs_status rpc_change_row(rpc_call *call, const row_change *change, bool *was_applied,
                          Wire__Result **out, cfs_error *err)
{
    applier self = {.change = change};
    size_t start = call->cells->len;
    cfs_status status = prepare(call, &self, err);
    if (status == CFS_OK)
        status = apply_once(call, &self, err);
    *was_applied = status == CFS_OK;
    if (status == CFS_OK || status == CFS_UNMET)
        status = rpc_make_result(
            call, start, *was_applied && self.wants_result ? add_result_cells(call, &self) : 0, out,
            err);
    for (size_t i = 0; i < op_count(&self); i++)
        if (op_at(&self, i)->joined)
            cfs_buffer_free(op_at(&self, i)->joined);
    cfs_filter_free((cfs_filter *)self.guard.filter);
    cfs_buffer_free(&self.ops);
    cfs_buffer_free(&self.outcomes);
    return status;
}

cfs_status rpc_mutate(rpc_call *call, const void *request, void *out, cfs_error *err)
{
    const Wire__MutateRequest *asked = request;
    Wire__RowReply *reply = out;
    const Wire__Mutation *message = asked->mutation;
    cfs_mutation mutation;
    cfs_bytes cells;
    bool was_applied;
    TRY(rpc_find_table(call, asked->region, &mutation.table, err));
    if (!wire_take_cells(message, &call->block, &cells))
        return wire_malformed("block of cells", err);
    TRY(wire_read_mutation(message, cells, &call->memory, &mutation, err));
    TRY(rpc_change_row(call,
                       &(row_change){&mutation, &message, 1, asked->condition, asked->nonce_group},
                       &was_applied, &reply->result, err));
    WIRE_SET(reply, was_applied, was_applied);
    return CFS_OK;
}
