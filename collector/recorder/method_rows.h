/* The rows of one process's methods: their identities, bodies, calls and listings. */
#pragma once

#include "collector/recorder/module_rows.h"

/* Fill in the fields before `arena`; the pointers are borrowed. */
struct method_rows {
	struct store *store;
	struct placer *placer;
	struct module_rows *modules;

	struct arena arena; /* what code_method.user points to */
	struct arena scratch;
	struct method_row *newest; /* all that is in the arena, as a chain */
	bool is_writing; /* its user sets this while it holds ids, or rows are half written */
};

int64_t method_rows_identity(struct method_rows *rows, struct code_method *method);
/*
 * Opens the files that method_rows_body would, at a time when waiting for them holds up nobody: it
 * leaves no row half written, and keeps no id while it waits.
 */
void method_rows_fetch(struct method_rows *rows, struct code_method *method, bool with_calls);
/* Own code always gets its calls, and its listing. The result lasts until method_rows_trim. */
const struct body_row *method_rows_body(struct method_rows *rows, struct code_method *method,
					bool with_calls);

/* Unlike method_rows_trim, this may be called inside the placer. */
void method_rows_forget_ids(struct method_rows *rows);
/* Releases everything. Call it together with placer_trim. */
void method_rows_trim(struct method_rows *rows);
