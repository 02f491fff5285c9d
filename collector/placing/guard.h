/* Tells a call that was inlined behind a type check from one whose target the JIT could prove. */
#pragma once

#include "collector/placing/align.h"

/* `step` must be placed, and so must its ancestors. */
bool step_is_guarded(const struct matcher *matcher, const struct alignment *alignment,
		     const struct step *step);
/*
 * Whether the refusal may be of a target that the JIT guessed. If it rules one out at first sight,
 * it reports the method that the IL names instead.
 */
bool refuses_unnamed_guess(const struct matcher *matcher, const struct method *caller,
			   const struct planned_call *site, const struct report *report);
