/*
 * Finds calls in a statement of Visual Basic, which is not parsed. So a call is found only by a
 * name that both the text and the IL have once, and that the compiler would not call unasked.
 */
#pragma once

#include "dotnet/source/call_columns.h"

void basic_columns_find(const struct source_text *text, const struct written_statement *statement);
