/* HBase's Put, Delete, Increment and Append, and their conditions. Threads: no shared state. */
#ifndef CFS_WIRE_MUTATION_H
#define CFS_WIRE_MUTATION_H

#include "store/wire/message.h"

/* Takes the mutation's cells off the request's block. False if they are not there. */
bool wire_take_cells(const Wire__Mutation *mutation, cfs_bytes *block, cfs_bytes *cells);

/* Fills in all but the table and the conditions. It borrows from the message, `cells` and `memory`.
 */
cfs_status wire_read_mutation(const Wire__Mutation *mutation, cfs_bytes cells, arena *memory,
                              cfs_mutation *out, cfs_error *err);
bool wire_wants_result(const Wire__Mutation *mutation);

/* *query is room for the condition's; its filter is the caller's to free, also after a failure. */
cfs_status wire_read_condition(const Wire__Condition *condition, const cfs_mutation *guarded,
                               arena *memory, cfs_condition *out, cfs_query *query, cfs_error *err);

#endif
