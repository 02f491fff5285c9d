/* The legend that ends a text reply. It explains what the reply showed, and nothing else. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define LEGEND_REASONS_MAX 16

/* In the order of the legend. */
enum legend_term {
	LEGEND_REGRESSION,
	LEGEND_NEW_REFUSAL,
	LEGEND_IMPROVEMENT,
	LEGEND_DRIFT,
	LEGEND_ACCEPTED,
	LEGEND_OLD_AND_NEW,
	LEGEND_GUARDED_TARGET,
	LEGEND_ROOT,
	LEGEND_NESTED,
	LEGEND_CALL_MARK,
	LEGEND_STATEMENT_MARK,
	LEGEND_SIZE,
	LEGEND_IL_OFFSET,
	LEGEND_INSTANTIATION,
	LEGEND_ADDITION,
	LEGEND_GUARDED,
	LEGEND_MIXED,
	LEGEND_INTRINSIC,
	LEGEND_UNREPORTED,
	LEGEND_TIER_0,
	LEGEND_NO_DATA,
	LEGEND_DISCARDED,
	LEGEND_TARGET,
	LEGEND_CACHED,
	LEGEND_INFERRED,
	LEGEND_UNPLACED,
	LEGEND_SHARED_SAMPLES,
	LEGEND_FINDING,
	LEGEND_EDIT,
	LEGEND_PROFILE,
	LEGEND_TERM_COUNT,
};

/* Starts zeroed. */
struct legend {
	uint64_t terms; /* a bit for each */
	const struct reason_entry *reasons[LEGEND_REASONS_MAX];
};

struct printer;

void legend_add(struct legend *legend, enum legend_term term);
/* These two ignore NULL, and words that need no explaining or that we do not know. */
void legend_add_verdict(struct legend *legend, const char *verdict);
void legend_add_reason(struct legend *legend, const char *reason);

/* Says so if the reply has predicted verdicts, at whatever depth. */
void print_origin_note(struct printer *printer, const json_t *reply);

bool legend_is_empty(const struct legend *legend);
void print_legend(struct printer *printer);
/* Prints " (inferred)" if that is the placement of the call or decision. */
void print_doubt(struct printer *printer, const json_t *call);
