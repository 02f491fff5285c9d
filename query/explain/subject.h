/* The method that an explanation is about, as it stands in one build. */
#pragma once

#include "api/method_parameters.h"
#include "common/text.h"
#include "query/sql.h"

/* Texts last as long as the request. Row ids are 0, and sizes -1, where unknown. */
struct subject_build {
	int64_t id;
	int64_t service;
	const char *hash;
	const char *label;
	const char *runtime;
	int64_t samples;
};

struct subject {
	int64_t method;
	const char *name;   /* printed */
	const char *member; /* method.name */
	const char *part;
	const char *assembly;
	struct subject_build build;
	int64_t body;
	int64_t module;
	unsigned module_flags;
	const char *no_lines;
	unsigned flags; /* BODY_* */
	int64_t il_size;
	int64_t file;
	int64_t line;
	int64_t end_line;
};

/* In the request's build, or else the newest that has the method. Fails if there is no method. */
int subject_find(struct request *request, int64_t method, struct subject *ret);
/* The method of the path's {id}. */
int subject_of_path(struct request *request, struct subject *ret);
/* The parameter q, and the one method that it names. */
extern const struct parameter subject_parameters[];
int subject_of_parameter(struct request *request, enum naming_preference preference,
			 struct subject *ret);
struct subject subject_of_body(struct request *request, struct subject_build build, int64_t body);
struct subject_build subject_read_build(struct request *request, int64_t build);

/* Whether the JIT has optimised the method's calls: in its own final code, or inlined in another's.
 */
bool subject_has_verdicts(struct request *request, const struct subject *subject);

/* Why a method has no verdicts. Both are NULL if it has them. */
struct no_data {
	const char *cause; /* one of no_data_causes */
	const char *detail;
};

extern const char *const no_data_causes[];

struct no_data subject_no_data(struct request *request, const struct subject *subject);

/* The members that every explanation starts with. */
// clang-format off
#define SUBJECT_FIELDS \
	{ "id", FIELD_ID, .description = "The method." }, \
	{ "name", FIELD_TEXT, .description = "As C# writes it." }, \
	{ "assembly", FIELD_TEXT, .description = "Null if the method could not be resolved." }, \
	{ "service", FIELD_TEXT, .description = "The service of the build described." }, \
	{ "build", FIELD_TEXT, \
	  .description = "The build described: by default the newest that has the method." }, \
	{ "label", FIELD_TEXT, .description = "That build's label." }, \
	{ "runtime", FIELD_TEXT, .description = "That build's version of .NET." }, \
	{ "own", FIELD_BOOLEAN, \
	  .description = "Whether the method is the application's own code." }, \
	{ "il_size", FIELD_INTEGER, .description = "In bytes." }, \
	{ "file_id", FIELD_ID, .description = "For /v1/files/{id}." }, \
	{ "file", FIELD_TEXT, .description = "The source file, as the PDB names it." }, \
	{ "line", FIELD_INTEGER, .description = "Of the first statement." }, \
	{ "end_line", FIELD_INTEGER, .description = "Of the end of the last statement." }, \
	{ "no_lines", FIELD_TEXT, .description = "Why there are no source positions." }, \
	{ "no_data", FIELD_TEXT, .description = "Why the method's calls have no verdicts.", \
	  .choices = no_data_causes }, \
	{ "no_data_detail", FIELD_TEXT, \
	  .description = "The same in a few sentences, with what to do." }
// clang-format on

/* A new object with SUBJECT_FIELDS. */
json_t *subject_object(struct request *request, const struct subject *subject);

/* Null for an id of 0, for a number below 1, and for a size below 0. */
json_t *value_known_id(int64_t id);
json_t *value_positive(int64_t number);
json_t *value_known_size(int64_t size);
