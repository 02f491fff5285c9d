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
};

int64_t method_rows_identity(struct method_rows *rows, struct code_method *method);
/* Own code always gets its calls, and its listing. The result lasts until method_rows_trim. */
const struct body_row *method_rows_body(struct method_rows *rows, struct code_method *method,
					bool with_calls);

/* Releases everything. Call it together with placer_trim. */
void method_rows_trim(struct method_rows *rows);
