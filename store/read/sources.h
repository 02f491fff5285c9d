/* What is kept to show code after its files are gone: IL listings and source texts. */
#pragma once

#include "store/listing.h"
#include "store/read/filter.h"
#include "store/read/method_search.h"

/* Fails with -ENOENT if the body has none, and with -EBADMSG if it is damaged. */
int stored_listing(struct reader *reader, int64_t body, struct listing *listing);
/* What a token names in a listing that stored_listing has given, or NULL. */
const char *stored_token_name(struct reader *reader, int64_t module, uint32_t token);

struct stored_source {
	const char *link;    /* Source Link's URL */
	const char *no_text; /* why the text is empty; NULL if it is known */
	struct source_text text;
};

/* Each call inflates the text anew. */
struct stored_source read_source(struct reader *reader, int64_t file);
/* 0 if no build in the scope has it. */
int64_t newest_build_with_file(struct reader *reader, struct search_scope scope, int64_t file);

/* Why files of the module have no text: each cause once. A file is stored with its first method. */
struct texts missing_source_causes(struct reader *reader, int64_t module);
bool module_has_files(struct reader *reader, int64_t module);

struct stored_file {
	int64_t id;
	const char *path;
	const char *assembly;
	bool has_text;
	const char *link;
};

struct stored_files LIST_OF(struct stored_file);

/* By id: a page, and the first file of the next. */
struct stored_files list_files(struct reader *reader, const struct filter *filter,
			       const struct page *page);
