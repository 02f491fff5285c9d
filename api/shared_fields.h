/* Fields that mean the same in several routes. Each takes a member of ROW, then any options. */
#pragma once

#include "api/fields.h"
#include "store/read/builds.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof takes no parentheses around a member */
#define SERVICE_FIELD(m, ...) { "service", AS_NAME(m, service_name), \
	"This is the name of the service. It ends in @OWNER if several users run a service of " \
	"that name.", __VA_ARGS__ }
#define OWNER_FIELD(m) { "owner", AS_TEXT(m), \
	"The service belongs to this user id or this unit's DynamicUser, or in a pod to " \
	"namespace:NAME." }
#define BUILD_FIELD(m, ...) { "build", AS_NAMED_ID(m, build_hash), \
	"This is the id of the build, which is one version of the service's code.", __VA_ARGS__ }
#define CALLSITE_FIELD(m, ...) { "callsite", AS_ID(m), \
	"This is the id of the call site, which is the same in every build. It is null if the " \
	"call is not known.", __VA_ARGS__ }
#define CALLER_FIELD(m, ...) { "caller", AS_NAME(m, method_name), \
	"This is the name of the method in which the call is written.", __VA_ARGS__ }
#define CALLER_ID_FIELD(m) { "caller_id", AS_ID(m), \
	"This is the id of the caller, for /v1/methods/{id}." }
#define CALLEE_ID_FIELD(m) { "callee_id", AS_ID(m), \
	"This is the id of the callee, for /v1/methods/{id}." }
/* The callee as the IL names it, which the JIT may have replaced by an override. */
#define TARGET_FIELD(m, ...) { "callee", AS_NAME(m, method_name), \
	"This is the name of the method that is called, as the caller's IL names it.", __VA_ARGS__ }
#define IL_OFFSET_FIELD(m) { "il_offset", AS_INTEGER(m), \
	"The call instruction starts this many bytes into the caller's IL." }
#define FILE_FIELD(m, ...) { "file", AS_NAME(m, file_path), \
	"This is the path of the source file, as it was on the machine that compiled it.", __VA_ARGS__ }
#define LINE_FIELD(m, ...) { "line", AS_POSITIVE(m), \
	"This is the line on which the statement with the call starts, counted from 1.", __VA_ARGS__ }
#define COLUMN_FIELD(m) { "column", AS_POSITIVE(m), \
	"This is the column at which that statement starts, counted from 1 in UTF-16 units." }
/* Of the struct extent that locate_call gives. */
#define OWN_POSITION_FIELDS(m) \
	{ "call_line", AS_POSITIVE(m.start.line), \
	  "The call's own characters, such as the callee's name, are on this line. It is null " \
	  "if only the statement is known." }, \
	{ "call_column", AS_POSITIVE(m.start.column), "They start at this column." }, \
	{ "call_end_column", AS_POSITIVE(m.end.column), "They end just before this column." }
#define CALLEE_SIZE_FIELD(m) { "callee_il_size", AS_POSITIVE(m), \
	"This is the size in bytes of the IL of the method that the JIT inlined or refused." }
#define JIT_ADDED_FIELD(member) { "jit_added", member, \
	"This is true for a call that is in no IL of the program, because the JIT or the " \
	"runtime added it. Such a call has no call site." }
#define REAL_REASON_FIELD(m, ...) { "real_reason", AS_TEXT(m), \
	"This is the same as the reason, unless the runtime only repeated an earlier " \
	"verdict. Then it is the reason for that one, where it is known.", __VA_ARGS__ }
#define PLACEMENT_FIELD(m, ...) { "placement", AS_CHOICE(m, placement_names), \
	"This is exact if the verdict is surely about this call, and inferred if it may be about " \
	"a like call or about a part of OSR code that never runs. It is unplaced for a decision " \
	"that fits no call, and null without a verdict.", __VA_ARGS__ }
#define ORIGIN_MEANINGS \
	"It is observed if the JIT reported it in a program that ran, precompiled if a " \
	"ReadyToRun image lists it, and predicted if the code was compiled without being run."
#define ORIGIN_FIELD(m, ...) { "origin", AS_CHOICE(m, origin_names), \
	"This says where the verdict comes from, and is null without one. " ORIGIN_MEANINGS, \
	.usual = "observed", __VA_ARGS__ }
#define TRUST_FIELD(m, ...) { "trust", AS_TEXT(m), \
	"If the verdict is predicted, this says how far to trust that kind of prediction.", \
	__VA_ARGS__ }
/* Of a build's id. */
#define BUILD_ORIGIN_FIELD(m, ...) { "origin", .choices = origin_names, \
	AS_NAME(m, build_origin_name), \
	"This says where each verdict of the build comes from. " ORIGIN_MEANINGS, \
	.usual = "observed", __VA_ARGS__ }

/* Of a struct cpu_share. */
#define CPU_SHARE_FIELDS(m) \
	{ "cpu_share", AS_NUMBER(m.share), \
	  "This is the share of the build's CPU samples, from 0 to 1, that fell in the " \
	  "callee when it was called from here." }, \
	{ "cpu_samples", AS_INTEGER(m.samples), \
	  "This is the number of samples behind that share. It is null if no samples were taken." }
#define CPU_FIELDS(m) CPU_SHARE_FIELDS(m), \
	{ "cpu_shared_by", AS_POSITIVE(m.shared_by), \
	  "If this is above 1, that many calls could have led to the samples, and " \
	  "each of them shows all of them." }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
