/* Pieces of SQL on a decision, which the list of decisions and a compilation's tree share. */
#pragma once

#include "query/stored_codes.h"

/* To follow `node n`. */
#define DECISION_JOINS                                                                             \
	" LEFT JOIN body callee ON callee.id = n.callee"                                           \
	" LEFT JOIN body caller ON caller.id = n.caller"                                           \
	" LEFT JOIN call ON call.body = n.caller AND call.il_offset = n.il_offset"

/* The columns of DECISION_FIELDS. */
#define DECISION_COLUMNS                                                                           \
	"method_name(caller.method), caller.method, method_name(callee.method), callee.method,"    \
	" (SELECT arguments FROM instantiation WHERE id = n.instantiation),"                       \
	" callsite_id(caller.method, call.target, call.nth), n.il_offset,"                         \
	" (SELECT path FROM file WHERE call.line IS NOT NULL"                                      \
	"  AND id = coalesce(call.file, caller.file)),"                                            \
	" call.line, call.col, callee.il_size, n.reason IS NULL,"                                  \
	" (SELECT text FROM reason WHERE id = n.reason),"                                          \
	" CASE WHEN n.il_offset IS NULL THEN 'unplaced'"                                           \
	"  WHEN n.flags & " SQL_NODE_INFERRED " THEN 'inferred' ELSE 'exact' END,"                 \
	" n.flags & " SQL_NODE_DISCARDED ", n.flags & " SQL_NODE_GUARDED ","                       \
	" n.flags & " SQL_NODE_OWN

extern const char *const placement_names[];

/* clang-format off */
#define DECISION_FIELDS \
	{ "caller", FIELD_TEXT, .in_table = true, \
	  .description = "The method whose IL holds the call; null if unknown." }, \
	{ "caller_id", FIELD_ID, .description = "That method." }, \
	{ "callee", FIELD_TEXT, .in_table = true, .description = "The method called." }, \
	{ "callee_id", FIELD_ID, .description = "That method." }, \
	{ "callee_instantiation", FIELD_TEXT, .description = "The callee's type arguments." }, \
	{ "callsite", FIELD_ID, .description = "The call site; null if unplaced." }, \
	{ "il_offset", FIELD_INTEGER, .description = "Of the call instruction in the caller." }, \
	{ "file", FIELD_TEXT, .description = "The source file, as the PDB names it." }, \
	{ "line", FIELD_INTEGER, .in_table = true, .description = "Of the call's statement." }, \
	{ "column", FIELD_INTEGER, .description = "Of the call's statement." }, \
	{ "callee_il_size", FIELD_INTEGER, .description = "Bytes of IL." }, \
	{ "inlined", FIELD_BOOLEAN, .in_table = true, .description = "The JIT's verdict." }, \
	{ "reason", FIELD_TEXT, .in_table = true, \
	  .description = "The runtime's text, unchanged; null for a success." }, \
	{ "placement", FIELD_TEXT, .choices = placement_names, \
	  .description = "exact if one call fits, inferred if it is the best of several." }, \
	{ "discarded", FIELD_BOOLEAN, \
	  .description = "Its caller was refused, so the call is not in the final code." }, \
	{ "guarded", FIELD_BOOLEAN, .description = "The callee is reached behind a type check." }, \
	{ "own", FIELD_BOOLEAN, .description = "Whether the caller or callee is own code." }
/* clang-format on */
