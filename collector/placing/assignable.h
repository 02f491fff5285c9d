/*
 * What a call's types say of the methods that it can reach. Of two calls to one interface method or
 * delegate type, that often rules one out as the call whose target the JIT guessed.
 */
#pragma once

#include "collector/placing/plan.h"

/*
 * Whether `method`, as a member of `owner`, can take the call's arguments and give its result.
 * Whatever is unknown fits.
 */
bool signature_fits_call(struct domain *domain, const struct planned_call *site,
			 const struct method *method, struct term *owner);
