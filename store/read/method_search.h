/* Cheap ways to narrow the stored methods down to those that a name could mean. */
#pragma once

#include "store/read/code.h"
#include "store/read/method_set.h"

/* Where to look, by row id; 0 is anywhere. */
struct search_scope {
	int64_t service;
	int64_t build;
};

/* All of these ignore letter case. */
enum search_kind {
	SEARCH_MEMBER,	 /* the name, or an accessor, constructor or entry point of that name */
	SEARCH_EXPLICIT, /* an explicit interface implementation that ends in the text */
	SEARCH_ANYWHERE, /* the type, the name or the part contains the text */
	SEARCH_SAMPLE,	 /* up to 1000 of that very name, and none that is generated */
};

/* What a visitor gets lasts until it returns. */
void search_methods(struct reader *reader, enum search_kind search, const char *text,
		    void (*visit)(void *context, const struct stored_method *method),
		    void *context);

struct ranked_method {
	int64_t id;
	int rank;
};

struct ranked_methods LIST_OF(struct ranked_method);

struct method_ranking {
	const char *name; /* rankings of the same name must give a method the same rank */
	int (*rank)(const void *context, const struct stored_method *method);
	const void *context;
};

/* Those of search_methods whose rank is above 0, the highest first, and then by id. */
struct ranked_methods rank_found_methods(struct reader *reader, enum search_kind search,
					 const char *text, const struct method_ranking *ranking);
/* Each bare name once, regardless of case. */
void visit_member_names(struct reader *reader, void (*visit)(void *context, const char *name),
			void *context);
/* `member` is name + signature + part. A NULL assembly is any. */
struct ids methods_printed_as(struct reader *reader, const char *assembly, const char *type,
			      const char *member);
/* Its lambdas, local functions and state machines, and theirs. */
struct ids methods_generated_from(struct reader *reader, int64_t method);
/* From an async method or an iterator to its MoveNext in any build, and back; else 0. */
int64_t state_machine_of(struct reader *reader, int64_t method);
int64_t state_machine_owner(struct reader *reader, int64_t method);
/* In the body's module: its owner and all that was generated from that. By first line. */
struct ids related_bodies(struct reader *reader, const struct stored_body *body);

struct family_member {
	int64_t method;
	bool follows_owner; /* or another method that was generated from the same one */
};

struct family_members LIST_OF(struct family_member);

/* Own code first, and generated methods after their owners. */
struct family_members methods_by_family(struct reader *reader, const struct method_set *set);

/* Whether the method is own code in any build. */
bool method_is_own_anywhere(struct reader *reader, int64_t method);
/* Of a method that is in no module: the newest build that compiled it or decided on it, or 0. */
int64_t build_that_met_unresolved(struct reader *reader, struct search_scope scope, int64_t method);
/* Whether the scope's code has the method or calls it. Own code must have it. */
bool method_may_be_in(struct reader *reader, struct search_scope scope, int64_t method);

/*
 * The files whose path ends in `name`. For each service only an assembly's newest module counts: an
 * older one may have been built in another folder.
 */
struct ids newest_files_named(struct reader *reader, struct search_scope scope, const char *name);
/* By first line. */
struct ids bodies_in_file(struct reader *reader, int64_t file);
