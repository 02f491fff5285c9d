/* What is kept to show code after its files are gone: IL listings and source texts. */
#pragma once

#include "store/listing.h"
#include "store/read/code.h"

/* Fails with -ENOENT if the body has none, and with -EBADMSG if it is damaged. */
int stored_listing(struct reader *reader, int64_t body, struct listing *listing);
