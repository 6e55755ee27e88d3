/* The JSON document of cellfs status, laid out for people. Threads: no shared state. */
#ifndef CFS_TOOLS_STATUS_TEXT_H
#define CFS_TOOLS_STATUS_TEXT_H

#include <jansson.h>

#include "store/base/buffer.h"

void status_text(const json_t *status, cfs_buffer *out);

#endif
