/* What why, il and source share: the method described, its calls, and their text format. */
#pragma once

#include "analysis/explain/calls.h"
#include "analysis/explain/reread.h"
#include "analysis/explain/subject.h"
#include "api/method_parameters.h"
#include "api/printer.h"
#include "api/shared_fields.h"

/* The parameter q. */
extern const struct parameter subject_parameters[];
/* The method of the path's {id}, or else the one that q names, or its state machine. */
int request_subject(struct request *request, struct subject *subject);

struct rereader request_rereader(const struct request *request);

/* Of a struct explained_call. */
extern const struct field explained_call_fields[];

/* Of a ROW with a `struct subject subject`. */
/* clang-format off */
#define SUBJECT_FIELDS \
	{ "id", AS_ID(subject.method.id), "The id of the method is the same in every build." }, \
	{ "name", AS_NAME(subject.method.id, method_name), "The method is named as in C#." }, \
	{ "assembly", AS_TEXT(subject.method.assembly), \
	  "This assembly holds the method. It is null if the method could not be resolved." }, \
	SERVICE_FIELD(subject.build.service), \
	{ "build", AS_TEXT(subject.build.hash), \
	  "The reply describes this build, by default the newest that has the method." }, \
	{ "label", AS_TEXT(subject.build.label), "The build gives itself this version." }, \
	{ "runtime", AS_TEXT(subject.build.runtime), "The build ran on this version of .NET." }, \
	{ "own", AS_FLAG(subject.body.flags, BODY_OWN), \
	  "This is true for the application's own code, and false for a library's." }, \
	{ "il_size", AS_INTEGER(subject.body.il_size), "The method's IL has this many bytes." }, \
	{ "file_id", AS_ID(subject.body.file), "/v1/files/{id} gives the source file by this id." }, \
	FILE_FIELD(subject.body.file), \
	{ "line", AS_POSITIVE(subject.body.line), "The first statement starts on this line." }, \
	{ "end_line", AS_POSITIVE(subject.body.end_line), "The last statement ends on this line." }, \
	{ "no_lines", AS_TEXT(subject.module.no_lines), "If no lines are known, this says why." }, \
	{ "no_data", AS_CHOICE(subject.no_data.cause, no_data_causes), \
	  "If the method's calls have no verdicts, this names the cause." }, \
	{ "no_data_detail", AS_TEXT(subject.no_data.detail), \
	  "This explains that cause in a few sentences, and says what to do." }
/* clang-format on */

/* These take JSON, and bear missing members. */

/* The line with its service, build and runtime. */
void print_build(struct printer *printer, const json_t *method);
/* A reply with SUBJECT_FIELDS: its name, place and build, and why anything is missing. */
void print_subject(struct printer *printer, const json_t *method);
/* One call on the rest of a line: "refused  Shop.Money.Round(decimal)  212 B  reason". */
void print_verdict(struct printer *printer, const json_t *call);
/* The same without the callee, where the line names it already. */
void print_outcome(struct printer *printer, const json_t *call);
/*
 * One a line under headings, by their callers or callees. Advice that is among the `given` is not
 * repeated, and many calls without a verdict are only counted.
 */
void print_call_list(struct printer *printer, const json_t *calls, bool by_caller,
		     struct map *given);
void print_calls(struct printer *printer, const json_t *calls);
