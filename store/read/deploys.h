/* The timeline of each service's deploys. */
#pragma once

#include "store/read/builds.h"
#include "store/read/filter.h"

struct stored_deploy {
	int64_t id;
	int64_t time;
	struct stored_build build;
	struct stored_build previous; /* all zeroes for the first, and if that build is gone */
	struct texts labels;
	int64_t running; /* processes of the build */
	bool rollback;
	int64_t replaced; /* when the next deploy came; 0 for the latest */
};

struct stored_deploys LIST_OF(struct stored_deploy);

/* By time and id, which are the keys of the page. */
struct stored_deploys list_deploys(struct reader *reader, const struct filter *filter,
				   const struct page *page);

struct latest_deploy {
	int64_t id;	/* 0 if the service has none */
	bool announced; /* its first regression is in the journal */
};

struct latest_deploy latest_deploy(struct reader *reader, int64_t service);
