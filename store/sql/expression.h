/* Where the parts of an expression end, as far as tokens can tell. Threads: no shared state. */
#ifndef CFS_SQL_EXPRESSION_H
#define CFS_SQL_EXPRESSION_H

#include "store/typed/token.h"

#define PRODUCTS "* / % || -> ->> "
#define CLOCKS "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP "
#define CLAUSES "WHERE GROUP HAVING WINDOW ORDER LIMIT OFFSET FETCH UNION EXCEPT INTERSECT SELECT "

bool expression_is_call(const token *at);
bool expression_is_date_literal(const token *at);
/* A name, a literal, a call, a CASE or brackets; else `at` itself. */
token *expression_end_of_atom(token *at);
/* Of atoms, perhaps signed, with these operators between them. */
token *expression_end_of_chain(token *at, const char *operators);
/* Of one of a list: the next comma or closing bracket. */
token *expression_end_of_item(token *at);
/* Whether a value ends with this token, so that a sign after it has two sides. */
bool expression_ends_at(const token *last);
/* The last such word directly within a call's brackets, or NULL. */
token *expression_find_in_call(token *call, const char *word);

#endif
