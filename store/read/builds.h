/* Services and their builds. */
#pragma once

#include "store/read/reader.h"
#include "store/verdict.h"

struct stored_build {
	int64_t id;
	int64_t service;
	const char *hash;  /* the id that users see */
	const char *label; /* the newest */
	const char *runtime;
	int64_t first_seen;
	int64_t last_seen;
	int64_t last_started;
	int64_t compilations;
	int64_t inlined;
	int64_t refused;
	int64_t samples;
	int64_t revision; /* grows with each write to the build */
	bool is_unidentified;
	enum verdict_origin origin;
};

/* All zeroes if there is no such build. */
const struct stored_build *stored_build(struct reader *reader, int64_t id) NEVER_NULL;
const char *build_hash(struct reader *reader, int64_t build);
/* One of origin_names, or NULL if there is no such build. */
const char *build_origin_name(struct reader *reader, int64_t build);
/* 0 if there is none. */
int64_t build_with_hash(struct reader *reader, const char *hash);
/* Every label that it has had, the oldest first. */
struct texts build_labels(struct reader *reader, int64_t build);
/* A label may be named without its +commit ending. */
bool label_has_name(const char *label, const char *name);
int64_t count_processes_of(struct reader *reader, int64_t build);
/* The name, or name@owner where names clash. NULL for an unknown id. */
const char *service_name(struct reader *reader, int64_t service);

/*
 * The build of the last deploy (age 0), or the one before (age 1), which is of the same origin if
 * any is, and never the same code. 0 if there is none. Service 0 is any.
 */
int64_t recent_build(struct reader *reader, int64_t service, int64_t age);
/* Code that was both run and analysed is two builds. This is the one of `origin`, or else `build`.
 */
int64_t twin_with_origin(struct reader *reader, int64_t build, enum verdict_origin origin);
/* `build` unless that is 0; else the latest build of `service`, or of each service if that is 0. */
struct ids latest_builds(struct reader *reader, int64_t service, int64_t build);

/* With NULL for `name`, the only service; several are a failure that lists them. */
int find_service(struct reader *reader, const char *name, int64_t *service);
/*
 * By id, label, "latest" or "previous", within `service` unless that is 0. `parameter` is named in
 * the failure. A unique start of an id, of six characters or more, is enough.
 */
int find_build(struct reader *reader, const char *parameter, const char *name, int64_t service,
	       int64_t *build);
