/* Where a build's CPU samples fell. */
#pragma once

#include "store/read/code.h"
#include "store/read/filter.h"

struct site_samples {
	int64_t samples;   /* in the callee's own code, when called from the site */
	int64_t shared_by; /* that many sites fit, and each shows them; 0 without samples */
	/* Where in the callee they fell. Samples of format 1 are in none of the three. */
	int64_t in_body;
	int64_t at_entry;
	int64_t at_exit;
	int64_t around; /* further samples, in the caller and next to the call */
};

/* Of a build's samples. Those of format 1 count in none of these. */
struct cpu_time {
	int64_t samples;
	int64_t nanoseconds;
	int64_t startup_samples; /* in the JIT, the host and code at tier 0 */
	int64_t warm_samples;	 /* in any other code that has a name */
	int64_t unknown_samples; /* in code that could be either */
};

struct cpu_time build_cpu_time(struct reader *reader, int64_t build);
/* Whether unknown code has more samples than optimised code, and no rundown has named it. */
bool samples_lack_names(struct reader *reader, int64_t build);
/* In the method's own code, over the build's whole life. */
int64_t method_samples(struct reader *reader, int64_t build, int64_t method);

/* Over the build's whole life. */
struct site_samples site_samples(struct reader *reader, int64_t build, const struct site_key *site);

struct sampled_method {
	int64_t method;
	int64_t samples; /* in its own code, with what it inlined */
	bool own;
};

struct sampled_methods LIST_OF(struct sampled_method);

/* Over the build's whole life: the `limit` hottest. It does not set `own`. */
struct sampled_methods read_sampled_methods(struct reader *reader, int64_t build, int64_t limit);

struct sampled_site {
	struct site_key site;
	struct site_samples samples;
};

/* Code that was not seen to be compiled. */
struct sampled_other {
	const char *kind;   /* precompiled, native or unknown */
	const char *module; /* NULL if unknown */
	int64_t samples;
};

struct profile {
	int64_t samples; /* of the methods and the others together */
	struct sampled_methods methods;
	struct LIST_OF(struct sampled_site) sites;
	struct LIST_OF(struct sampled_other) others;
};

/* The samples in a method that optimised code called, by that code's root. */
struct sampled_call {
	int64_t callee;
	int64_t caller; /* these two are as in struct call_key */
	int64_t stack_caller;
	struct site_samples samples;
};

struct sampled_calls LIST_OF(struct sampled_call);

/* Over the build's whole life: the `limit` hottest. */
struct sampled_calls read_sampled_calls(struct reader *reader, int64_t build, int64_t limit);

/* All those in the filter's period, which is rounded out to whole hours. */
struct profile read_profile(struct reader *reader, int64_t build, const struct filter *filter);
struct site_samples profile_site(const struct profile *profile, const struct site_key *site);
