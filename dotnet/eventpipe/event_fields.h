/* Self-describing events, as an EventSource writes them: their opcode, and their fields as JSON. */
#pragma once

#include "common/arena.h"
#include "dotnet/eventpipe/nettrace.h"

#include <jansson.h>

#define EVENT_FIELDS_DEPTH_MAX 16

enum event_opcode {
	EVENT_OPCODE_INFO,
	EVENT_OPCODE_START,
	EVENT_OPCODE_STOP,
};

struct event_schema {
	int opcode;		    /* -1 if the trace gives none, as before .NET 5 */
	struct event_field *fields; /* a list */
	bool is_damaged;
};

/* The schema points into the arena. */
void event_schema_parse(const struct event_type *type, struct arena *arena,
			struct event_schema *schema);

/* An object for the caller to release, or NULL if the payload does not fit the schema. Integers
 * that a double cannot hold, and numbers that are not finite, become strings. */
json_t *event_fields_decode(const struct event_schema *schema, struct span payload);
