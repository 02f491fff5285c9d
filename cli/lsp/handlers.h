/* What server.c hands its messages to, by file. */
#pragma once

#include "cli/lsp/server.h"

/* synchronization.c. These return why the notification is malformed, or NULL. */
const char *open_document(struct server *server, const json_t *params);
const char *change_document(struct server *server, const json_t *params);
const char *save_document(struct server *server, const json_t *params);
const char *close_document(struct server *server, const json_t *params);
/* Of a message's textDocument; "" if it has none. */
const char *uri_in(const json_t *params);

/* hints.c */
request_handler give_hints;
request_handler give_marks;
json_t *describe_marks(const struct server *server, const struct document *document);

request_handler give_hover;
request_handler give_lenses;
request_handler give_actions;

/* diagnostics.c */
json_t *list_diagnostics(struct server *server, const struct document *document);

/* attribute_edit.c: a WorkspaceEdit on the method with that id, or NULL if there is any doubt. */
json_t *edit_attribute(struct server *server, const struct document *document, const char *method,
		       bool removes);

/* commands.c */
json_t *command_names(void);
request_handler execute_command;
/* A Command of the protocol. Takes over its one argument. */
json_t *make_command(const char *title, const char *name, json_t *argument);

/* choice.c */
request_handler choose_build;
json_t *list_choices(const struct server *server, const struct document *document);
/* One line that says whose verdicts are shown, or why none are. */
void add_status(struct buffer *text, const struct server *server, const struct document *document);
void take_choice(struct server *server, const json_t *answer);

/* analyzing.c */
request_handler start_analysis;
request_handler cancel_analysis;
/* The name for --only of the "method" or the "type" there, for the caller to free; or NULL. */
char *name_to_analyze(const struct document *document, int64_t line, const char *scope);
void analyze_on_save(struct server *server, const struct document *document);
void begin_progress(struct server *server);
void advance_analysis(struct server *server);
