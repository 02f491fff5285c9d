/* Tells a call that was inlined behind a type check from one whose target the JIT could prove. */
#pragma once

#include "collector/placing/align.h"

/* `step` must be placed, and so must its ancestors. */
bool step_is_guarded(const struct matcher *matcher, const struct alignment *alignment,
		     const struct step *step);
