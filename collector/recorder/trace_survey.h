/* What a whole trace file says of its process: the modules, the program and the runtime. */
#pragma once

#include "common/map.h"
#include "dotnet/eventpipe/runtime_events.h"

struct surveyed_module {
	const char *path;
	uint8_t pdb_id[NETTRACE_GUID_SIZE];
};

/* A zeroed one is empty. */
struct trace_survey {
	struct map modules; /* struct surveyed_module, by path, in order of appearance */
	char *command_line;
	char *runtime;
	unsigned kinds; /* a bit for each enum runtime_event_kind that occurs */
	bool ready_to_run_off;
};

void trace_survey_event(struct trace_survey *survey, const struct runtime_event *event);
void trace_survey_free(struct trace_survey *survey);

bool trace_survey_has(const struct trace_survey *survey, enum runtime_event_kind kind);
/* The PROCESS_* that it shows. What a cut file lacks may have come later. */
unsigned trace_survey_flags(const struct trace_survey *survey, bool is_whole);

/* The entry assembly, else the executable, for the caller to free. NULL if nothing tells. */
char *trace_survey_program(const struct trace_survey *survey);
