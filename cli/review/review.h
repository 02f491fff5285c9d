/*
 * What diff, check and findings tell a reviewer. Each command lists its results here, and each
 * format of a code host has one writer. Every text has been made printable.
 */
#pragma once

#include "cli/client.h"
#include "cli/review/repository.h"

enum level {
	LEVEL_ERROR,
	LEVEL_WARNING,
	LEVEL_NOTE,
	LEVEL_COUNT,
};

struct review_rule {
	const char *id;	  /* IW001 */
	const char *name; /* aggressive_refused */
	const char *summary;
	const char *help;
};

struct place {
	const char *path; /* from the top of the repository; NULL if the code is not in it */
	int64_t line;	  /* 0 if unknown, like the columns */
	int64_t column;
	int64_t end_column;
};

struct related_place {
	const char *role; /* "Callee" */
	struct place place;
};

struct review_result {
	struct review_rule rule;
	enum level level;
	const char *message;
	struct texts details;
	struct place place;
	const char *stand_in; /* for formats that demand a path, if the place has none */
	struct LIST_OF(struct related_place) related;
	struct texts accept_rules;
	bool is_accepted;
	const char *fingerprint; /* stays the same while lines and folders move */
};

struct review_table {
	struct LIST_OF(struct texts) rows; /* the first has the headings */
};

struct review {
	struct arena arena;
	struct client *client;
	struct repository repository;
	const char *command;
	const char *headline;
	struct texts facts;
	struct texts warnings; /* why results may be missing */
	struct LIST_OF(struct review_table) tables;
	struct LIST_OF(struct review_result) results; /* the most important first */
	struct map fingerprints;
	bool is_predicted;
};

#define AUTO_REVIEW CLEANUP(review_free)

/* These two return an exit status. */
int review_begin(struct review *review, struct client *client, const char *command);
int review_print(struct review *review);
void review_free(struct review *review);

/* A printable text, cut to a length that every format bears. */
const char *review_text(struct review *review, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a copy of `text`, unless that is NULL. */
void review_add_text(struct review *review, struct texts *list, const char *text);
/* The place that two members of a reply's row give. */
struct place review_place(struct review *review, const json_t *row, const char *file,
			  const char *line);
/* The same for a row's call, with its own columns where they are known. */
struct place review_call_place(struct review *review, const json_t *row);
/* Adds a row's advice, and the place that it asks to edit. */
void review_add_advice(struct review *review, struct review_result *result, const json_t *row);
/* Adds a build's coverage, as a fact or as a warning. */
void review_add_coverage(struct review *review, const json_t *coverage);
/* Call it before adding results. If they are predicted, the summary and each of them say so. */
void review_set_origin(struct review *review, const char *origin);
/* `identity` tells the result from the rule's others, by names alone. */
void review_add(struct review *review, struct review_result result, const char *identity);

/* For writers: the message, the details, the related places and the accepting rules, as lines. */
void result_add_lines(const struct review_result *result, struct buffer *text);

struct review_format {
	const char *name;
	void (*write)(const struct review *review, struct buffer *output);
};

/* In any letter case; NULL if there is none. */
const struct review_format *review_format_named(const char *name);

void write_sarif(const struct review *review, struct buffer *output);
void write_markdown(const struct review *review, struct buffer *output);
void write_github(const struct review *review, struct buffer *output);
void write_gitlab(const struct review *review, struct buffer *output);

/* GitHub shows this many results of one SARIF run. */
#define REVIEW_RESULTS_MAX 5000
#define ACCEPT_RULES_SHOWN 20
