/* Tells a CPU sampler where each stored compilation's code lies, and which calls remain in it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A refused call, or a guarded one, whose fallback remains. Methods are row ids. */
struct observed_site {
	int64_t caller; /* with target and nth, the call site */
	int64_t target;
	int64_t nth;
	int64_t callee;		 /* as the JIT named it */
	const char *target_name; /* the bare name, such as Area */
	bool is_virtual;	 /* it may reach any override or implementation */
	bool is_delegate;	 /* it may reach any method */
	bool is_tail_call;	 /* compiled as a jump, which leaves no return address */
};

/* Valid only during the call. */
struct observed_code {
	uint64_t address;
	uint32_t size;
	int64_t method;
	const char
		*method_name; /* the bare name; Shop.IShape.Area for an explicit implementation */
	const struct observed_site *sites;
	size_t site_count;
	bool is_thunk;	 /* it stands between an async method and a caller that does not await */
	bool is_warming; /* at tier 0, until it has been called often enough */
	bool is_listed;	 /* by a rundown, so its calls are not known */
	bool is_precompiled;
};
