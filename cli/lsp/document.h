/* An open file, with the recorded file that it stands for and the marks that follow from both. */
#pragma once

#include "cli/lsp/editor_text.h"
#include "cli/lsp/replies.h"

#define WHOLE_FILE_ARGUMENTS "statements", "true", "brief", "true"

/* A reply of /v1/file, made ready for following its lines. */
struct recorded_file {
	json_t *reply; /* NULL if there is none */
	char *db;      /* the database of analyze that it came from, or NULL */
	struct outlined_text lines;
	struct arena arena;
};

struct mark {
	const json_t *call;
	const char *verdict;  /* or NULL */
	struct extent extent; /* in the editor's text */
	bool is_exact;	      /* else the extent is its statement's */
	bool is_shared;	      /* another call has the same extent, as a getter and a setter may */
	size_t order;	      /* in the reply */
};

struct marks LIST_OF(struct mark);

struct document {
	const char *uri;
	char *path; /* NULL if it is no file */
	int64_t version;
	struct editor_text text;
	bool is_out_of_step;	     /* an edit was malformed, so the text is not the editor's */
	char *checksums;	     /* of the text when it was last opened or saved */
	struct buffer compiled_text; /* a text that has had the checksum of a recorded file */

	struct recorded_file recorded;
	json_t *versions; /* the builds that have the file */
	bool is_loading;
	char *problem; /* why it has no marks, or NULL */

	bool is_stale; /* what follows is not up to date */
	struct followed_lines followed;
	struct marks marks; /* by position */
	struct arena arena;

	bool needs_publishing;
	bool has_diagnostics; /* in the editor */
};

/* Which build's verdicts to show. Each text may be NULL or empty. */
struct preference {
	const char *service;
	const char *build;
	const char *choice; /* a build's id, or a service's name; it applies if it has the file */
	const char *analysis_db; /* the fallback, or the first choice if `analysis_first` */
	bool analysis_first;
};

/* Brings the recorded file and the marks up to date. True if the recorded file has changed. */
bool document_update(struct document *document, struct replies *replies,
		     const struct preference *preference);
void document_take_checksums(struct document *document);
void document_free(struct document *document);

/* `local` is a text that may stand in if the reply has none. False if it still has none. */
bool recorded_file_set(struct recorded_file *file, json_t *reply, const char *db,
		       struct span local);
void recorded_file_clear(struct recorded_file *file);
/* Whether so little of the recorded text is left that it may be another file of the same name. */
bool seems_another_file(const struct followed_lines *lines);
bool path_is_csharp(const char *path);
