/* The row that says where a module's file lies, and for own code what was precompiled into it. */
#pragma once

#include "collector/recorder/module_rows.h"

/* These two do their work once, until module_rows_forget_ids. module->assembly must be set. */
void file_row_store(struct module_rows *rows, struct module_row *row);
/* It opens the file, if the build has yet to learn what that says. */
void file_row_store_precompiled(struct module_rows *rows, struct module_row *row);

/* Stores what the runtime has said of the modules' precompiled code since their rows were. */
void file_rows_update(struct module_rows *rows);
