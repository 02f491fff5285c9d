/* The columns of build_site that make a struct site_tally, and where sql_read puts them. */
#pragma once

#define TALLY_COLUMNS                                                                              \
	"inlined, guarded, refused, reason, inferred_inlined, inferred_guarded, inferred_refused"
#define TALLY_TARGETS(tally)                                                                       \
	&(tally).inlined, &(tally).guarded, &(tally).refused, &(tally).reason,                     \
		&(tally).inferred_inlined, &(tally).inferred_guarded, &(tally).inferred_refused
